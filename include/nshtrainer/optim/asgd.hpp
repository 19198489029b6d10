#pragma once

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Averaged stochastic gradient descent.
struct NT_API ASGDConfig {
  double lr = unset;
  double lambd = 1e-4;
  double alpha = 0.75;
  double t0 = 1e6;
  double weight_decay = 0;
  bool maximize = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<ASGDConfig>& f);
};

}  // namespace nt
