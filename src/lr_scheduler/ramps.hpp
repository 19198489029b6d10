#pragma once

#include <cmath>
#include <numbers>

#include "nshtrainer/lr_scheduler/config.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

/// The value at `share` of the way from one value to another.
inline double ramp(Ramp shape, double from, double to, double share) {
  return std::lerp(from, to,
                   shape == Ramp::cos ? (1 - std::cos(std::numbers::pi * share)) / 2 : share);
}

/// One count as a share of another.
inline double share_of(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The steps in a duration that a formula divides by.
inline int64_t nonzero_steps(const DurationConfig& duration, const char* field,
                             const SchedulerContext& context) {
  const int64_t steps = context.steps(duration);
  if (steps == 0)
    throw ConfigError(concat("the scheduler's ", field, " must be at least one step"));
  return steps;
}

}  // namespace nt
