#pragma once

#include <ATen/ops/linspace.h>

#include "helpers.hpp"
#include "nshtrainer/optim/config.hpp"

namespace nt::test {

/// A 3 by 4 tensor of distinct values.
inline at::Tensor grid(double first, double last) {
  return at::linspace(first, last, 12).reshape({3, 4}).clone();
}

/// A parameter that already has a gradient.
inline at::Tensor with_gradient(const at::Tensor& param, const at::Tensor& grad = grid(-1, 2)) {
  param.requires_grad_().mutable_grad() = grad;
  return param;
}

/// The registered optimizer of that name, with these options.
inline OptimizerConfig config_named(const std::string& name, Dict options = {}) {
  options["name"] = name;
  if (!options.contains("lr")) options["lr"] = 0.1;
  return from_value<OptimizerConfig>(options);
}

}  // namespace nt::test
