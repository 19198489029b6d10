#include "nshtrainer/support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "nshtrainer/support/error.hpp"

namespace nt {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U; }

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter != b[j])});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

std::string table_row(const std::vector<std::string>& cells, const std::vector<size_t>& widths,
                      size_t text_columns) {
  std::string line;
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string padding(widths[column] - display_width(cells[column]), ' ');
    const std::string cell = printable(cells[column]);
    line += column < text_columns ? cell + padding : padding + cell;
    line += "  ";
  }
  return line.substr(0, line.find_last_not_of(' ') + 1);
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string in_quotes(std::string_view text) { return fmt::format("\"{}\"", printable(text)); }

std::string format_exact(double value) {
  if (std::isnan(value)) return "nan";
  std::string text = fmt::format("{}", value);
  if (std::isfinite(value) && text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

std::string format_number(double value, std::string_view format) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (!std::ranges::search_n(format, 4, true, {}, is_digit).empty()) {
    throw UsageError(
        fmt::format("the number format {} asks for too many digits", in_quotes(format)));
  }
  try {
    return fmt::format(fmt::runtime(fmt::format("{{:{}}}", format)), value);
  } catch (const fmt::format_error& error) {
    throw UsageError(fmt::format("{} is not a number format: {}", in_quotes(format), error.what()));
  }
}

std::string format_count(int64_t count) {
  if (count < 1000) return std::to_string(count);
  auto scaled = static_cast<double>(count);
  for (const char unit : {'K', 'M', 'B'}) {
    scaled /= 1000;
    if (scaled < 999.95) return fmt::format("{:.1f} {}", scaled, unit);
  }
  return fmt::format("{:.1f} T", scaled / 1000);
}

std::string format_clock(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

size_t display_width(std::string_view text) {
  return std::ranges::count_if(text, starts_character);
}

std::string_view clip_to_width(std::string_view text, size_t width) {
  for (size_t end = 0; end < text.size(); ++end) {
    if (starts_character(text[end]) && width-- == 0) return text.substr(0, end);
  }
  return text;
}

std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return result;
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  constexpr size_t kLongestTypo = 100;
  const auto distance = [typed = name.substr(0, kLongestTypo)](const std::string& candidate) {
    return edit_distance(typed, candidate);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, nearest.size() / 3)) {
    return fmt::format("did you mean {}?", in_quotes(nearest));
  }
  return "the known ones are " + join(known, ", ");
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, size_t text_columns) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  std::vector<std::string> rule(widths.size());
  for (size_t column = 0; column < widths.size(); ++column) {
    for (size_t i = 0; i < widths[column]; ++i) rule[column] += "─";
  }
  std::vector<std::string> lines;
  for (const auto& row : rows) {
    lines.push_back(table_row(row, widths, text_columns));
    if (lines.size() == 1) lines.push_back(join(rule, "  "));
  }
  return join(lines, "\n");
}

}  // namespace nt
