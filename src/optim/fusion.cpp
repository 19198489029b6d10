#include "optim/fusion.hpp"

#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/DefaultDtype.h>

#include <algorithm>
#include <tuple>

#include "nshtrainer/core/fast_paths.hpp"

namespace nt {
namespace {

// The CPU kernels wake every thread for each tensor, which a small one does not repay.
constexpr int64_t kElementsWorthThreads = 1 << 15;

bool laid_out_like(const at::Tensor& tensor, const at::Tensor& param) {
  if (tensor.layout() != at::kStrided || tensor.scalar_type() != param.scalar_type() ||
      tensor.device() != param.device() || tensor.sizes() != param.sizes()) {
    return false;
  }
  return tensor.strides() == param.strides() || (tensor.is_contiguous() && param.is_contiguous());
}

// The fused kernels walk raw memory without regard to strides, and lose small half-precision steps.
bool can_fuse(const ParamSlot& slot) {
  const at::Tensor& param = slot.param;
  return (param.is_cpu() || param.is_cuda()) && param.layout() == at::kStrided &&
         (param.scalar_type() == at::kFloat || param.scalar_type() == at::kDouble) &&
         param.is_non_overlapping_and_dense() && laid_out_like(slot.grad, param) &&
         std::ranges::all_of(*slot.state, [&](const auto& item) {
           return item.first == "step" || laid_out_like(item.second, param);
         });
}

bool is_small(const ParamSlot& slot) {
  return slot.param.is_cpu() && slot.param.numel() < kElementsWorthThreads;
}

auto batch_key(const ParamSlot& slot) {
  const c10::Device device = slot.param.device();
  return std::tuple(device.type(), device.index(), slot.param.scalar_type(), is_small(slot),
                    slot.state->size(), step_of(slot));
}

}  // namespace

std::vector<at::Tensor> FusedBatch::params() const {
  std::vector<at::Tensor> tensors(slots_.size());
  std::ranges::transform(slots_, tensors.begin(), &ParamSlot::param);
  return tensors;
}

std::vector<at::Tensor> FusedBatch::grads() const {
  std::vector<at::Tensor> tensors(slots_.size());
  std::ranges::transform(slots_, tensors.begin(), &ParamSlot::grad);
  return tensors;
}

std::vector<at::Tensor> FusedBatch::state(std::string_view key) const {
  std::vector<at::Tensor> tensors;
  if (!front().state->contains(key)) return tensors;
  tensors.reserve(slots_.size());
  for (const ParamSlot* slot : slots_) tensors.push_back(slot->state->find(key)->second);
  return tensors;
}

void update_slots(std::span<ParamSlot> slots, const std::function<void(const FusedBatch&)>& fused,
                  const std::function<void(ParamSlot&)>& plain) {
  std::map<decltype(batch_key(slots[0])), std::vector<ParamSlot*>> batches;
  for (ParamSlot& slot : slots) {
    if (!fast_paths_off() && can_fuse(slot)) {
      batches[batch_key(slot)].push_back(&slot);
    } else {
      plain(slot);
    }
  }
  for (const auto& [key, batch] : batches) {
    const SingleThreadScope threads(is_small(*batch.front()));
    fused(FusedBatch(batch));
    // The kernels do not tell autograd that a saved parameter has changed.
    for (const ParamSlot* slot : batch) slot->param.unsafeGetTensorImpl()->bump_version();
  }
}

double step_of(const ParamSlot& slot) {
  const auto found = slot.state->find("step");
  if (found == slot.state->end()) return 0;
  const at::Tensor& step = found->second;
  if (step.is_cpu() && step.scalar_type() == at::kFloat) return *step.const_data_ptr<float>();
  return step.item<double>();
}

void count_step(ParamSlot& slot) {
  at::Tensor& step = (*slot.state)["step"];
  if (!step.defined()) {
    const bool wide = c10::get_default_dtype_as_scalartype() == at::kDouble;
    step = at::zeros({}, wide ? at::kDouble : at::kFloat);
  }
  if (step.is_cpu() && step.scalar_type() == at::kFloat) {
    *step.mutable_data_ptr<float>() += 1;
  } else {
    step.add_(1);
  }
}

at::Tensor& zero_state(ParamSlot& slot, std::string_view key) {
  auto found = slot.state->find(key);
  if (found == slot.state->end())
    found = slot.state->emplace(key, at::zeros_like(slot.param)).first;
  return found->second;
}

}  // namespace nt
