#pragma once

#include <variant>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// A length of training in optimizer steps.
struct NT_API StepsConfig {
  int64_t value = unset;

  static void describe(Fields<StepsConfig>& f);
};

/// A length of training in epochs, which need not be whole.
struct NT_API EpochsConfig {
  std::variant<int64_t, double> value = static_cast<int64_t>(unset);

  /// The value as a real.
  double epochs() const;
  /// The same length in steps, rounded up.
  StepsConfig to_steps(int64_t steps_per_epoch) const;

  static void describe(Fields<EpochsConfig>& f);
};

/// A length of training.
using DurationConfig = std::variant<StepsConfig, EpochsConfig>;

}  // namespace nt
