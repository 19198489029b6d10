#pragma once

#include <string>

#include "nshtrainer/nn/nonlinearity.hpp"

namespace nt {

/// `max(x, 0)`.
struct NT_API ReLUNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<ReLUNonlinearityConfig>& f);
};

/// `1 / (1 + exp(-x))`.
struct NT_API SigmoidNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SigmoidNonlinearityConfig>& f);
};

/// The hyperbolic tangent.
struct NT_API TanhNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<TanhNonlinearityConfig>& f);
};

/// Exponentials that sum to one along a dimension.
struct NT_API SoftmaxNonlinearityConfig {
  int64_t dim = -1;

  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SoftmaxNonlinearityConfig>& f);
};

/// `log(1 + exp(beta * x)) / beta`.
struct NT_API SoftplusNonlinearityConfig {
  double beta = 1.0;
  double threshold = 20.0;

  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SoftplusNonlinearityConfig>& f);
};

/// `x / (1 + abs(x))`.
struct NT_API SoftsignNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SoftsignNonlinearityConfig>& f);
};

/// `x` where positive, and `alpha * (exp(x) - 1)` elsewhere.
struct NT_API ELUNonlinearityConfig {
  double alpha = 1.0;

  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<ELUNonlinearityConfig>& f);
};

/// `x` where positive, and `negative_slope * x` elsewhere.
struct NT_API LeakyReLUNonlinearityConfig {
  double negative_slope = 0.01;

  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<LeakyReLUNonlinearityConfig>& f);
};

/// A leaky ReLU whose slopes are learned.
struct NT_API PReLUConfig {
  int64_t num_parameters = 1;
  double init = 0.25;

  std::shared_ptr<Activation> create_module() const;
  static void describe(Fields<PReLUConfig>& f);
};

/// `x` times the standard normal distribution function of `x`.
struct NT_API GELUNonlinearityConfig {
  std::string approximate = "none";

  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<GELUNonlinearityConfig>& f);
};

/// Another name for SiLU.
struct NT_API SwishNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SwishNonlinearityConfig>& f);
};

/// `x * sigmoid(x)`.
struct NT_API SiLUNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SiLUNonlinearityConfig>& f);
};

/// `x * tanh(softplus(x))`.
struct NT_API MishNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<MishNonlinearityConfig>& f);
};

/// `a * silu(b)`, for the halves `a` and `b` of the last dimension.
struct NT_API SwiGLUNonlinearityConfig {
  at::Tensor operator()(const at::Tensor& x) const;
  static void describe(Fields<SwiGLUNonlinearityConfig>& f);
};

}  // namespace nt
