#pragma once

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "provenance/parsing.hpp"

namespace nt::clusters {

/// An environment variable, unless it is unset or empty.
inline std::optional<std::string> text_in(const char* name) {
  auto text = parsing::variable(name);
  return text && !text->empty() ? text : std::nullopt;
}

/// The number in an environment variable, if it is set; anything else there is an error.
inline std::optional<int64_t> number_in(const char* name, int64_t least = 0) {
  const auto text = text_in(name);
  const auto number = parsing::number<int32_t>(text);
  if (text && (!number || *number < least)) {
    throw UsageError(concat("the environment variable ", name, " should be a whole number from ",
                            least, " up, but is ", in_quotes(printable(*text))));
  }
  return number;
}

/// The number in a variable that `launcher` always sets.
inline int64_t number_from(std::string_view launcher, const char* name, int64_t least = 0) {
  if (const auto number = number_in(name, least)) return *number;
  throw UsageError(concat("this process seems to have been started by ", launcher,
                          ", but the environment variable ", name, " is not set"));
}

}  // namespace nt::clusters
