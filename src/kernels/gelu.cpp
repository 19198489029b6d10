#include <ATen/ops/gelu_backward_cpu_dispatch.h>
#include <ATen/ops/gelu_cpu_dispatch.h>
#include <c10/util/strides.h>

#include <cmath>

#include "kernels/guards.hpp"
#include "kernels/operators.hpp"
#include "kernels/simd.hpp"

namespace nt::kernels {
namespace {

// GELU is x times the normal distribution function of x.
struct Normal {
  float below;
  float density;
};

// Abramowitz and Stegun's 26.2.17, which is within 7.5e-8.
Normal normal_at(float x) {
  const float density = 0.39894228F * exponential(-0.5F * x * x);
  const float t = 1 / (1 + 0.2316419F * std::abs(x));
  const float high = 1.781477937F + t * (-1.821255978F + t * 1.330274429F);
  const float tail = density * (t * (0.319381530F - t * 0.356563782F + t * t * high));
  return {x < 0 ? tail : 1 - tail, density};
}

// With a dimension of 1, a contiguous tensor has a choice of strides, which torch may pass on.
bool suits_gelu(const at::Tensor& input, std::string_view approximate) {
  return enabled() && approximate == "none" && is_dense(input) &&
         input.strides() == at::IntArrayRef(c10::contiguous_strides(input.sizes()));
}

template <class Formula>
at::Tensor tabulate(at::IntArrayRef sizes, const Formula& formula) {
  constexpr int64_t kRun = 1024;
  at::Tensor result = allocate(sizes);
  auto* const out = result.mutable_data_ptr<float>();
  const int64_t count = result.numel();
  for_each_index(at::divup(count, kRun), 4 * kRun, [&](int64_t run) {
    vectorized([=, end = std::min(count, (run + 1) * kRun)] {
#pragma omp simd
      for (int64_t i = run * kRun; i < end; ++i) out[i] = formula(i);
    });
  });
  return result;
}

at::Tensor routed_gelu(const at::Tensor& input, std::string_view approximate) {
  if (!suits_gelu(input, approximate)) return at::cpu::gelu(input, approximate);
  const auto* x = input.const_data_ptr<float>();
  return tabulate(input.sizes(), [=](int64_t i) { return x[i] * normal_at(x[i]).below; });
}

at::Tensor routed_gelu_backward(const at::Tensor& gradient, const at::Tensor& input,
                                std::string_view approximate) {
  if (!suits_gelu(input, approximate) || !suits_gelu(gradient, approximate) ||
      gradient.sizes() != input.sizes()) {
    return at::cpu::gelu_backward(gradient, input, approximate);
  }
  const auto* x = input.const_data_ptr<float>();
  const auto* dy = gradient.const_data_ptr<float>();
  return tabulate(input.sizes(), [=](int64_t i) {
    const Normal normal = normal_at(x[i]);
    return dy[i] * (normal.below + x[i] * normal.density);
  });
}

}  // namespace

void replace_gelu(torch::Library& aten) {
  aten.impl("gelu", TORCH_FN(routed_gelu));
  aten.impl("gelu_backward", TORCH_FN(routed_gelu_backward));
}

}  // namespace nt::kernels
