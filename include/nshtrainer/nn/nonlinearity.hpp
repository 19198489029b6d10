#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>

#include "nshtrainer/config/registry.hpp"

namespace nt {

class Activation;

/// The kind of config that is an activation function. An aggregate of this kind has
/// `at::Tensor operator()(const at::Tensor&) const` or, if it has parameters to learn,
/// `std::shared_ptr<Activation> create_module() const`.
class NT_API NonlinearityConfigBase : public ConfigBase {
 public:
  /// An activation function.
  using Function = std::function<at::Tensor(const at::Tensor&)>;

  /// The function; empty for one that has parameters to learn.
  virtual Function function() const = 0;

  /// Builds the module.
  virtual std::shared_ptr<Activation> create_module() const = 0;

  /// Every nonlinearity config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;

 protected:
  /// A module that applies the function.
  std::shared_ptr<Activation> function_module(Function function) const;
};

template <class T>
struct NonlinearityConfigBase::Adapter final : Adapted<NonlinearityConfigBase, T> {
  using Adapted<NonlinearityConfigBase, T>::Adapted;
  static constexpr bool kHasModule = requires(const T& held) { held.create_module(); };

  Function function() const override {
    if constexpr (kHasModule) {
      return {};
    } else {
      return this->config;
    }
  }

  std::shared_ptr<Activation> create_module() const override {
    if constexpr (kHasModule) {
      return validated(this->config).create_module();
    } else {
      return this->function_module(validated(this->config));
    }
  }
};

/// Any nonlinearity's config.
struct NT_API NonlinearityConfig : AnyConfig<NonlinearityConfigBase> {
  using AnyConfig::AnyConfig;

  /// Builds the module.
  std::shared_ptr<Activation> create_module() const { return (*this)->create_module(); }

  /// Applies the function; throws a UsageError for one that has parameters to learn.
  at::Tensor operator()(const at::Tensor& input) const;
};

}  // namespace nt
