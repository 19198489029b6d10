#include "nshtrainer/support/duration.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <vector>

namespace nt {
namespace {

constexpr double kDay = 86400;

// Takes a plain decimal number off the front of the text.
std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(number) || number < 0) return std::nullopt;
  text.remove_prefix(end - text.begin());
  return number;
}

// Years are 365 days and months 30, as pydantic reads them.
std::optional<double> unit_seconds(char unit, bool in_time) {
  switch (unit) {
    case 'Y': return 365 * kDay;
    case 'M': return in_time ? 60 : 30 * kDay;
    case 'W': return 7 * kDay;
    case 'D': return kDay;
    case 'H': return 3600;
    case 'S': return 1;
    default: return std::nullopt;
  }
}

std::optional<Duration> parse_iso(std::string_view text) {
  if (text.empty() || text.ends_with('T')) return std::nullopt;
  Duration total{};
  for (bool in_time = false; !text.empty(); text.remove_prefix(1)) {
    if (text.front() == 'T') {
      in_time = true;
      continue;
    }
    const auto number = take_number(text);
    const auto unit = text.empty() ? std::nullopt : unit_seconds(text.front(), in_time);
    if (!number || !unit) return std::nullopt;
    total += Duration(*number * *unit);
  }
  return total;
}

std::optional<Duration> parse_clock(std::string_view text) {
  std::vector<double> parts;
  while (const auto number = take_number(text)) {
    parts.insert(parts.begin(), *number);
    if (parts.size() == 4 || !text.starts_with(':') || text.size() == 1) break;
    text.remove_prefix(1);
  }
  if (!text.empty() || parts.size() < 3) return std::nullopt;
  constexpr std::array<double, 4> kUnits = {1, 60, 3600, kDay};
  Duration total{};
  for (size_t i = 0; i < parts.size(); ++i) total += Duration(parts[i] * kUnits[i]);
  return total;
}

}  // namespace

std::string format_duration(Duration duration) {
  std::string seconds = fmt::format("{:.6f}", duration.count());
  seconds.erase(seconds.find_last_not_of('0') + 1);
  if (seconds.ends_with('.')) seconds.pop_back();
  return fmt::format("PT{}S", seconds);
}

std::optional<Duration> parse_duration(std::string_view text) {
  const auto duration = text.starts_with('P') ? parse_iso(text.substr(1)) : parse_clock(text);
  return duration && std::isfinite(duration->count()) ? duration : std::nullopt;
}

}  // namespace nt
