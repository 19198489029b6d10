#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// The shape of a change from one value to another.
enum class Ramp { cos, linear };

/// The shapes' names.
constexpr std::array<const char*, 2> enum_names(Ramp) { return {"cos", "linear"}; }

/// One parameter group's place on a curve.
struct GroupRate {
  /// The group's `initial_lr`.
  double base = 0;
  /// The rate that the curve gave it last.
  double last = 0;
  /// The factor by which others have changed its rate.
  double scale = 1;
};

/// A learning rate as a function of the steps taken.
struct NT_API LRCurve {
  /// The rate after `step` steps, for a group whose `initial_lr` is `base`.
  std::function<double(double base, int64_t step)> rate;
  /// The momentum, or Adam's first beta; empty to leave it alone.
  std::function<double(int64_t step)> momentum;
  /// A group's `initial_lr` is the optimizer's rate divided by this.
  double initial_divisor = 1;

  /// The group's place at `step`. If its `current` rate is not the last one given, the change
  /// carries forward, as in `torch.optim`; that is also how two schedulers multiply.
  GroupRate advance(GroupRate group, double current, int64_t step) const;
};

}  // namespace nt
