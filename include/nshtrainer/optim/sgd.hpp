#pragma once

#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Stochastic gradient descent.
struct NT_API SGDConfig {
  double lr = unset;
  double momentum = 0;
  double dampening = 0;
  double weight_decay = 0;
  bool nesterov = false;
  bool maximize = false;
  std::optional<bool> foreach;
  bool differentiable = false;
  std::optional<bool> fused;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<SGDConfig>& f);
};

}  // namespace nt
