#pragma once

#include <functional>
#include <span>
#include <vector>

#include "nshtrainer/optim/update_rule.hpp"

namespace nt {

/// Slots that one call of a fused kernel can update together.
class FusedBatch {
 public:
  explicit FusedBatch(std::span<ParamSlot* const> slots) : slots_(slots) {}

  /// The first slot, whose device, type, step and state keys the others share.
  const ParamSlot& front() const { return *slots_.front(); }
  std::vector<at::Tensor> params() const;
  std::vector<at::Tensor> grads() const;
  /// Each slot's state under `key`; empty if they have none.
  std::vector<at::Tensor> state(std::string_view key) const;

 private:
  std::span<ParamSlot* const> slots_;
};

/// Updates each slot once: through `fused` where LibTorch's fused kernels are known to be right,
/// and through `plain` otherwise.
void update_slots(std::span<ParamSlot> slots, const std::function<void(const FusedBatch&)>& fused,
                  const std::function<void(ParamSlot&)>& plain);

/// The slot's `step`, or 0 if it has none.
double step_of(const ParamSlot& slot);

/// Adds one to the slot's `step`, creating it if need be.
void count_step(ParamSlot& slot);

/// The slot's state under `key`, created as zeros like its parameter if need be.
at::Tensor& zero_state(ParamSlot& slot, std::string_view key);

}  // namespace nt
