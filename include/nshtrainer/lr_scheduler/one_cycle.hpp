#pragma once

#include "nshtrainer/lr_scheduler/config.hpp"

namespace nt {

/// Climbs to the optimizer's rate and then falls far below it, with momentum doing the opposite.
struct NT_API OneCycleLRConfig {
  DurationConfig max_duration;
  double pct_start = 0.3;
  Ramp anneal_strategy = Ramp::cos;
  bool cycle_momentum = true;
  double base_momentum = 0.85;
  double max_momentum = 0.95;
  double div_factor = 25;
  double final_div_factor = 1e4;
  bool three_phase = false;

  /// The rates.
  LRCurve curve(const SchedulerContext& context) const;
  static void describe(Fields<OneCycleLRConfig>& f);
};

}  // namespace nt
