#pragma once

#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// RMSprop, which divides by the root of a running mean of squared gradients.
struct NT_API RMSpropConfig {
  double lr = unset;
  double alpha = 0.99;
  double eps = 1e-8;
  double weight_decay = 0;
  double momentum = 0;
  bool centered = false;
  bool maximize = false;
  std::optional<bool> foreach;
  bool capturable = false;
  bool differentiable = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<RMSpropConfig>& f);
};

}  // namespace nt
