#pragma once

#include <array>
#include <optional>

#include "nshtrainer/optim/config.hpp"

namespace nt {

/// Adam with decoupled weight decay.
struct NT_API AdamWConfig {
  double lr = unset;
  double weight_decay = 0.01;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  bool amsgrad = false;
  bool maximize = false;
  std::optional<bool> foreach;
  bool capturable = false;
  bool differentiable = false;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<AdamWConfig>& f);
};

/// Adam.
struct NT_API AdamConfig {
  double lr = unset;
  std::array<double, 2> betas = {0.9, 0.999};
  double eps = 1e-8;
  double weight_decay = 0;
  bool amsgrad = false;
  bool maximize = false;
  std::optional<bool> foreach;
  bool capturable = false;
  bool differentiable = false;
  std::optional<bool> fused;

  /// Builds the optimizer.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const;
  static void describe(Fields<AdamConfig>& f);
};

}  // namespace nt
