#pragma once

#include <memory>
#include <vector>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/optim/native_optimizer.hpp"

namespace nt {

/// The kind of config that builds an optimizer. An aggregate of this kind has
/// `std::shared_ptr<Optimizer> create(std::vector<ParamGroup>) const`.
class NT_API OptimizerConfigBase : public ConfigBase {
 public:
  /// Builds the optimizer.
  virtual std::shared_ptr<Optimizer> create_optimizer(std::vector<ParamGroup> groups) const = 0;

  /// Every optimizer config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct OptimizerConfigBase::Adapter final : Adapted<OptimizerConfigBase, T> {
  using Adapted<OptimizerConfigBase, T>::Adapted;
  std::shared_ptr<Optimizer> create_optimizer(std::vector<ParamGroup> groups) const override {
    return validated(this->config).create(std::move(groups));
  }
};

/// Any optimizer's config.
struct OptimizerConfig : AnyConfig<OptimizerConfigBase> {
  using AnyConfig::AnyConfig;

  /// Builds the optimizer over groups of parameters.
  std::shared_ptr<Optimizer> create(std::vector<ParamGroup> groups) const {
    return (*this)->create_optimizer(std::move(groups));
  }

  /// Builds the optimizer over one group.
  std::shared_ptr<Optimizer> create(std::vector<at::Tensor> parameters) const {
    return create({ParamGroup{std::move(parameters)}});
  }
};

}  // namespace nt
