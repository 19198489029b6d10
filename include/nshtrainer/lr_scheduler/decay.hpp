#pragma once

#include <vector>

#include "nshtrainer/lr_scheduler/config.hpp"

namespace nt {

/// Multiplies the rate by `gamma` at regular intervals.
struct NT_API StepLRConfig {
  DurationConfig step_size;
  double gamma = 0.1;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<StepLRConfig>& f);
};

/// Multiplies the rate by `gamma` at each milestone.
struct NT_API MultiStepLRConfig {
  std::vector<DurationConfig> milestones;
  double gamma = 0.1;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<MultiStepLRConfig>& f);
};

/// Lowers the rate smoothly, by `gamma` in each period.
struct NT_API ExponentialLRConfig {
  double gamma = unset;
  DurationConfig period = EpochsConfig{1};

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<ExponentialLRConfig>& f);
};

/// Moves the rate in a straight line, and then holds it.
struct NT_API LinearLRConfig {
  DurationConfig duration;
  double start_factor = 1.0 / 3;
  double end_factor = 1;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<LinearLRConfig>& f);
};

/// Lowers the rate along a cosine, which climbs back after the duration.
struct NT_API CosineAnnealingLRConfig {
  DurationConfig duration;
  double eta_min = 0;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<CosineAnnealingLRConfig>& f);
};

}  // namespace nt
