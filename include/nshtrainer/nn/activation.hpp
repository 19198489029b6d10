#pragma once

#include <torch/nn/module.h>

#include "nshtrainer/nn/nonlinearity.hpp"

namespace nt {

/// The module that a nonlinearity's config builds.
class NT_API Activation : public torch::nn::Module {
 public:
  using torch::nn::Module::Module;

  /// Applies the function.
  virtual at::Tensor forward(const at::Tensor& input) = 0;
};

}  // namespace nt
