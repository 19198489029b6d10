#pragma once

#include <array>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Resilient backpropagation, which uses only the gradient's sign.
struct NT_API RpropConfig {
  double lr = unset;
  std::array<double, 2> etas = {0.5, 1.2};
  std::array<double, 2> step_sizes = {1e-6, 50};
  bool maximize = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<RpropConfig>& f);
};

}  // namespace nt
