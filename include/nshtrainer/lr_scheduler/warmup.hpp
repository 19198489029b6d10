#pragma once

#include "nshtrainer/lr_scheduler/config.hpp"

namespace nt {

/// A linear warm-up, and then a cosine decay.
struct NT_API LinearWarmupCosineDecayLRSchedulerConfig {
  DurationConfig warmup_duration;
  DurationConfig max_duration;
  double warmup_start_lr_factor = 0;
  double min_lr_factor = 0;
  bool annealing = false;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<LinearWarmupCosineDecayLRSchedulerConfig>& f);
};

/// A linear warm-up, a constant rate, and a decay at the end.
struct NT_API WarmupStableDecayLRConfig {
  DurationConfig warmup_duration;
  DurationConfig decay_duration;
  DurationConfig max_duration;
  double warmup_start_lr_factor = 0;
  double min_lr_factor = 0;
  Ramp decay_strategy = Ramp::linear;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<WarmupStableDecayLRConfig>& f);
};

}  // namespace nt
