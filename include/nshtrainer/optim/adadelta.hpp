#pragma once

#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Adadelta, which sizes each step by the recent ones.
struct NT_API AdadeltaConfig {
  double lr = unset;
  double rho = 0.9;
  double eps = 1e-6;
  double weight_decay = 0;
  bool maximize = false;
  std::optional<bool> foreach;
  bool capturable = false;
  bool differentiable = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<AdadeltaConfig>& f);
};

}  // namespace nt
