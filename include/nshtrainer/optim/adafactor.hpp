#pragma once

#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Adafactor, which keeps only row and column statistics of a matrix's gradient.
struct NT_API AdafactorConfig {
  double lr = unset;
  std::optional<double> eps1;
  double eps2 = 1e-3;
  double beta2_decay = -0.8;
  double weight_decay = 0;
  bool maximize = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<AdafactorConfig>& f);
};

}  // namespace nt
