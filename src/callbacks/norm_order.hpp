#pragma once

#include <charconv>
#include <string>
#include <variant>

#include "nshtrainer/support/text.hpp"

namespace nt {

/// The p of a norm that a config gives as a number, as text such as `inf`, or as true for 2.
/// It is 0 for false and for text that is no number.
template <class... Forms>
double norm_order(const std::variant<Forms...>& setting) {
  return std::visit(
      []<class Form>(const Form& given) {
        double p = 0;
        if constexpr (std::same_as<Form, std::string>) {
          const char* end = given.data() + given.size();
          return std::from_chars(given.data(), end, p).ptr == end ? p : 0;
        } else {
          return std::same_as<Form, bool> ? 2.0 * given : given;
        }
      },
      setting);
}

/// The complaint about a field that should give the p of a norm; empty if it does.
template <class Setting>
std::string norm_order_problem(std::string_view field, const Setting& setting) {
  if (norm_order(setting) > 0) return "";
  return concat(field, ": expected the p of a norm: a number above 0, or \"inf\"");
}

}  // namespace nt
