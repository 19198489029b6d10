#pragma once

#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Adagrad, which divides by the root of all squared gradients so far.
struct NT_API AdagradConfig {
  double lr = unset;
  double lr_decay = 0;
  double weight_decay = 0;
  double initial_accumulator_value = 0;
  double eps = 1e-10;
  bool maximize = false;
  std::optional<bool> foreach;
  bool differentiable = false;
  std::optional<bool> fused;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<AdagradConfig>& f);
};

}  // namespace nt
