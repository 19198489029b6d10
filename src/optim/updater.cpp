#include "optim/updater.hpp"

#include <ATen/ops/scalar_tensor.h>

#include <algorithm>

#include "nshtrainer/core/fast_paths.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::optim {
namespace {

using Operands = std::span<const at::Tensor* const>;

// Lazy negations, lazy zeros and subclasses hold something other than their values.
bool holds_its_values(const at::Tensor& tensor) {
  return tensor.layout() == at::kStrided && !tensor.is_neg() && !tensor._is_zerotensor() &&
         !tensor.unsafeGetTensorImpl()->is_python_dispatch();
}

bool laid_out_like(const at::Tensor& tensor, const at::Tensor& param) {
  return holds_its_values(tensor) && tensor.dtype() == param.dtype() &&
         tensor.device() == param.device() && tensor.sizes() == param.sizes() &&
         ((tensor.is_contiguous() && param.is_contiguous()) || tensor.strides() == param.strides());
}

// Fused code walks raw memory without regard to strides, and LibTorch's loses half-precision steps.
bool can_fuse(Operands operands) {
  const at::Tensor& param = *operands[0];
  return (param.is_cpu() || param.is_cuda()) && holds_its_values(param) &&
         (param.scalar_type() == at::kFloat || param.scalar_type() == at::kDouble) &&
         param.is_non_overlapping_and_dense() &&
         std::ranges::all_of(operands.subspan(1), [&](const at::Tensor* tensor) {
           return laid_out_like(*tensor, param);
         });
}

Stretch stretch_of(Operands operands) {
  Stretch stretch{.param = operands[0]->mutable_data_ptr(),
                  .grad = operands[1]->const_data_ptr(),
                  .size = operands[0]->numel(),
                  .is_double = operands[0]->scalar_type() == at::kDouble};
  for (size_t i = 2; i < operands.size(); ++i)
    stretch.state[i - 2] = operands[i]->mutable_data_ptr();
  return stretch;
}

// A sparse gradient has no view as reals, and the rule that takes one needs none.
std::vector<at::Tensor> real_operands(Operands operands) {
  std::vector<at::Tensor> tensors;
  for (const at::Tensor* tensor : operands) {
    tensors.push_back(operands[1]->is_sparse() ? *tensor : as_real(*tensor));
  }
  return tensors;
}

void add_to_batch(std::vector<Columns>& batches, const std::vector<at::Tensor>& operands) {
  auto batch = std::ranges::find_if(batches, [&](const Columns& columns) {
    const at::Tensor& first = columns[0].tensors[0];
    return first.device() == operands[0].device() && first.dtype() == operands[0].dtype();
  });
  if (batch == batches.end()) batch = batches.emplace(batches.end(), operands.size());
  for (size_t i = 0; i < operands.size(); ++i) (*batch)[i].tensors.push_back(operands[i]);
}

}  // namespace

Updater::Updater(const Options& options)
    : foreach_(options.choice("foreach")), fused_(options.choice("fused")) {
  for (const char* key : {"capturable", "differentiable"}) {
    if (options.flag(key)) {
      throw UsageError(concat(key, " needs torch.optim; set it to false, or train from Python"));
    }
  }
  if (!fused_ && (foreach_ || fast_paths_off())) fused_ = false;
}

Updater::Route Updater::route(Operands operands, bool has_kernel) const {
  const bool on_cpu = operands[0]->is_cpu();
  if (fused_ != false && can_fuse(operands)) {
    if (has_kernel && (fused_ == true || !on_cpu)) return Route::fused_kernel;
    if (on_cpu) return Route::one_pass;
  }
  return foreach_.value_or(!on_cpu) && !operands[1]->is_sparse() ? Route::batch : Route::single;
}

Updater::Plan Updater::make_plan(Slots slots, std::span<const std::string_view> keys,
                                 bool has_kernel) const {
  Plan plan;
  plan.stretches.reserve(slots.size());
  for (const ParamSlot& slot : slots) {
    std::array<const at::Tensor*, 2 + kMostStates> tensors{&slot.param, &slot.grad};
    for (size_t i = 0; i < keys.size(); ++i) tensors[2 + i] = &state_of(slot, keys[i]);
    const Operands operands(tensors.data(), 2 + keys.size());
    const Route way = route(operands, has_kernel);
    switch (way) {
      case Route::one_pass: plan.stretches.push_back(stretch_of(operands)); break;
      case Route::fused_kernel: add_to_batch(plan.fused, real_operands(operands)); break;
      case Route::batch: add_to_batch(plan.batches, real_operands(operands)); break;
      case Route::single: plan.singles.push_back(real_operands(operands)); break;
    }
    // Fused code does not tell autograd that a parameter which it saved has changed.
    if (way == Route::one_pass || way == Route::fused_kernel) {
      slot.param.unsafeGetTensorImpl()->bump_version();
    }
  }
  return plan;
}

std::vector<at::Tensor> steps_for(const Columns& columns, double step) {
  const std::vector<at::Tensor>& params = columns[0].tensors;
  std::vector<at::Tensor> steps(params.size(),
                                at::scalar_tensor(step, params[0].options().dtype(at::kFloat)));
  return steps;
}

}  // namespace nt::optim
