#include "nshtrainer/core/gradients.hpp"

#include <ATen/ops/_foreach_clamp_max.h>
#include <ATen/ops/_foreach_clamp_min.h>
#include <ATen/ops/_foreach_mul.h>
#include <ATen/ops/_foreach_norm.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/stack.h>
#include <c10/core/GradMode.h>

namespace nt {

std::vector<at::Tensor> gradients_of(const std::vector<at::Tensor>& parameters) {
  std::vector<at::Tensor> gradients;
  gradients.reserve(parameters.size());
  for (const at::Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  return gradients;
}

at::Tensor norms_of(const std::vector<at::Tensor>& tensors, double p) {
  if (tensors.empty()) return at::empty({0});
  const c10::NoGradGuard no_grad;
  std::vector<at::Tensor> dense = tensors;
  for (at::Tensor& tensor : dense) {
    if (tensor.is_sparse()) tensor = tensor.coalesce().values();
  }
  std::vector<at::Tensor> norms = at::_foreach_norm(dense, p);
  for (at::Tensor& norm : norms) {
    if (norm.device() != norms[0].device()) norm = norm.to(norms[0].device());
  }
  return at::stack(norms);
}

void clip_gradients(const std::vector<at::Tensor>& parameters, const Clipping& clipping,
                    const Strategy& strategy) {
  const std::vector<at::Tensor> gradients = strategy.own_gradients(parameters);
  if (gradients.empty()) return;
  const c10::NoGradGuard no_grad;
  if (clipping.algorithm == ClipAlgorithm::value) {
    at::_foreach_clamp_min_(gradients, -clipping.value);
    at::_foreach_clamp_max_(gradients, clipping.value);
    return;
  }
  // Rounded as torch.nn.utils.clip_grad_norm_ rounds it.
  const at::Tensor factor =
      strategy.total_norm(gradients).add(1e-6).reciprocal().mul(clipping.value).clamp_max(1.0);
  // Only on the CPU is looking at the factor cheaper than multiplying by one.
  if (!factor.is_cpu() || factor.item<double>() != 1.0) at::_foreach_mul_(gradients, factor);
}

void scale_gradients(const std::vector<at::Tensor>& gradients, double factor) {
  const c10::NoGradGuard no_grad;
  if (!gradients.empty()) at::_foreach_mul_(gradients, factor);
}

}  // namespace nt
