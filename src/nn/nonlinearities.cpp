#include "nshtrainer/nn/nonlinearities.hpp"

#include <ATen/ops/elu.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/leaky_relu.h>
#include <ATen/ops/mish.h>
#include <ATen/ops/relu.h>
#include <ATen/ops/sigmoid.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/softmax.h>
#include <ATen/ops/softplus.h>
#include <ATen/ops/tanh.h>

#include <ATen/TensorOperators.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

at::Tensor ReLUNonlinearityConfig::operator()(const at::Tensor& x) const { return at::relu(x); }

void ReLUNonlinearityConfig::describe(Fields<ReLUNonlinearityConfig>& f) {
  f.tag("relu");
  f.doc("`max(x, 0)`.");
}

at::Tensor SigmoidNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::sigmoid(x);
}

void SigmoidNonlinearityConfig::describe(Fields<SigmoidNonlinearityConfig>& f) {
  f.tag("sigmoid");
  f.doc("`1 / (1 + exp(-x))`.");
}

at::Tensor TanhNonlinearityConfig::operator()(const at::Tensor& x) const { return at::tanh(x); }

void TanhNonlinearityConfig::describe(Fields<TanhNonlinearityConfig>& f) {
  f.tag("tanh");
  f.doc("The hyperbolic tangent.");
}

at::Tensor SoftmaxNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::softmax(x, dim);
}

void SoftmaxNonlinearityConfig::describe(Fields<SoftmaxNonlinearityConfig>& f) {
  f.tag("softmax");
  f.doc("Exponentials that sum to one along a dimension.");
  f.add("dim", &SoftmaxNonlinearityConfig::dim, "The dimension along which they sum to one.");
}

at::Tensor SoftplusNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::softplus(x, beta, threshold);
}

void SoftplusNonlinearityConfig::describe(Fields<SoftplusNonlinearityConfig>& f) {
  f.tag("softplus");
  f.doc("`log(1 + exp(beta * x)) / beta`.");
  f.add("beta", &SoftplusNonlinearityConfig::beta, "How sharp the bend is.");
  f.add("threshold", &SoftplusNonlinearityConfig::threshold,
        "Above this `beta * x`, the result is `x`.");
}

at::Tensor SoftsignNonlinearityConfig::operator()(const at::Tensor& x) const {
  return x / (1 + x.abs());
}

void SoftsignNonlinearityConfig::describe(Fields<SoftsignNonlinearityConfig>& f) {
  f.tag("softsign");
  f.doc("`x / (1 + abs(x))`.");
}

at::Tensor ELUNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::elu(x, alpha);
}

void ELUNonlinearityConfig::describe(Fields<ELUNonlinearityConfig>& f) {
  f.tag("elu");
  f.doc("`x` where positive, and `alpha * (exp(x) - 1)` elsewhere.");
  f.add("alpha", &ELUNonlinearityConfig::alpha, "How far below zero the result can go.");
}

at::Tensor LeakyReLUNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::leaky_relu(x, negative_slope);
}

void LeakyReLUNonlinearityConfig::describe(Fields<LeakyReLUNonlinearityConfig>& f) {
  f.tag("leaky_relu");
  f.doc("`x` where positive, and `negative_slope * x` elsewhere.");
  f.add("negative_slope", &LeakyReLUNonlinearityConfig::negative_slope, "The slope below zero.");
}

void PReLUConfig::describe(Fields<PReLUConfig>& f) {
  f.tag("prelu");
  f.doc("A leaky ReLU whose slopes are learned.");
  f.add("num_parameters", &PReLUConfig::num_parameters, "One slope, or one for each channel.")
      .at_least(1);
  f.add("init", &PReLUConfig::init, "The slopes' initial value.");
}

at::Tensor GELUNonlinearityConfig::operator()(const at::Tensor& x) const {
  return at::gelu(x, approximate);
}

void GELUNonlinearityConfig::describe(Fields<GELUNonlinearityConfig>& f) {
  f.tag("gelu");
  f.doc("`x` times the standard normal distribution function of `x`.");
  f.add("approximate", &GELUNonlinearityConfig::approximate,
        "Whether to use the tanh approximation.")
      .one_of({"tanh", "none"});
}

at::Tensor SwishNonlinearityConfig::operator()(const at::Tensor& x) const { return at::silu(x); }

void SwishNonlinearityConfig::describe(Fields<SwishNonlinearityConfig>& f) {
  f.tag("swish");
  f.doc("Another name for SiLU.");
}

at::Tensor SiLUNonlinearityConfig::operator()(const at::Tensor& x) const { return at::silu(x); }

void SiLUNonlinearityConfig::describe(Fields<SiLUNonlinearityConfig>& f) {
  f.tag("silu");
  f.doc("`x * sigmoid(x)`.");
}

at::Tensor MishNonlinearityConfig::operator()(const at::Tensor& x) const { return at::mish(x); }

void MishNonlinearityConfig::describe(Fields<MishNonlinearityConfig>& f) {
  f.tag("mish");
  f.doc("`x * tanh(softplus(x))`.");
}

at::Tensor SwiGLUNonlinearityConfig::operator()(const at::Tensor& x) const {
  if (x.size(-1) % 2 != 0) {
    throw UsageError(concat("swiglu needs an even last dimension, got ", x.size(-1)));
  }
  const auto halves = x.chunk(2, -1);
  return halves[0] * at::silu(halves[1]);
}

void SwiGLUNonlinearityConfig::describe(Fields<SwiGLUNonlinearityConfig>& f) {
  f.tag("swiglu");
  f.doc("`a * silu(b)`, for the halves `a` and `b` of the last dimension.");
}

Registry& NonlinearityConfigBase::registry() {
  static Registry registry(
      "nonlinearity",
      NonlinearityConfig::add_to<
          ReLUNonlinearityConfig, SigmoidNonlinearityConfig, TanhNonlinearityConfig,
          SoftmaxNonlinearityConfig, SoftplusNonlinearityConfig, SoftsignNonlinearityConfig,
          ELUNonlinearityConfig, LeakyReLUNonlinearityConfig, PReLUConfig, GELUNonlinearityConfig,
          SwishNonlinearityConfig, SiLUNonlinearityConfig, MishNonlinearityConfig,
          SwiGLUNonlinearityConfig>);
  return registry;
}

}  // namespace nt
