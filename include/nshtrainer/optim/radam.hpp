#pragma once

#include <array>
#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Adam with the variance of its early steps rectified.
struct NT_API RAdamConfig {
  double lr = unset;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;
  bool maximize = false;
  std::optional<bool> foreach;
  bool capturable = false;
  bool differentiable = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<RAdamConfig>& f);
};

}  // namespace nt
