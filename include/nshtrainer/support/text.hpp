#pragma once

#include <cstdint>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Streams the parts into one string, whatever locale the host has set.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return std::move(out).str();
}

/// The parts with `separator` between them.
NT_API std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The text in double quotes.
NT_API std::string in_quotes(std::string_view text);

/// The shortest text that reads back as exactly this number, such as `0.1`, `3.0` or `inf`.
NT_API std::string format_exact(double value);

/// The number in a fmt or Python format such as `.2f`; throws UsageError for a bad format.
NT_API std::string format_number(double value, std::string_view format);

/// A count for people to read, such as `950`, `12.3 K` or `1.2 M`.
NT_API std::string format_count(int64_t count);

/// Seconds as `m:ss`, or as `h:mm:ss` from an hour on.
NT_API std::string format_clock(double seconds);

/// The number of characters in UTF-8 text.
NT_API size_t display_width(std::string_view text);

/// The first `width` characters of UTF-8 text.
NT_API std::string_view clip_to_width(std::string_view text, size_t width);

/// The text with control characters replaced, so that it cannot drive a terminal.
NT_API std::string printable(std::string_view text);

/// `did you mean "x"?` for the known name nearest to `name`, or a list of them if none is near.
NT_API std::string suggest(std::string_view name, const std::vector<std::string>& known);

/// Rows as aligned columns under a ruled header; the first `text_columns` are aligned left.
NT_API std::string format_table(const std::vector<std::vector<std::string>>& rows,
                                size_t text_columns = 1);

}  // namespace nt
