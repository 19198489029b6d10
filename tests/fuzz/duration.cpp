#include "nshtrainer/support/duration.hpp"

#include <cmath>

#include "target.hpp"

void nt::fuzz::check(std::string_view input) {
  const auto duration = parse_duration(input);
  if (!duration) return;
  require(std::isfinite(duration->count()) && duration->count() >= 0, "a duration is a length");
  const auto again = parse_duration(format_duration(*duration));
  require(again && std::abs((*again - *duration).count()) <= 1e-6, "its text reads back");
}
