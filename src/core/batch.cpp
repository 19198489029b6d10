#include "nshtrainer/core/batch.hpp"

#include <c10/util/Type.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

at::Tensor Placement::operator()(const at::Tensor& tensor) const {
  if (!tensor.defined()) return tensor;
  const auto type =
      floating_type && tensor.is_floating_point() ? *floating_type : tensor.scalar_type();
  const bool reorder =
      channels_last && tensor.dim() == 4 && tensor.layout() == at::kStrided && !tensor.is_nested();
  if (tensor.device() == device && tensor.scalar_type() == type && !reorder) return tensor;
  // MPS can read a source that has already been freed if it is not made to wait.
  return tensor.to(device, type, /*non_blocking=*/device.is_cuda(), /*copy=*/false,
                   reorder ? at::MemoryFormat::ChannelsLast : at::MemoryFormat::Preserve);
}

void SampleCount::add(int64_t length) {
  conflicting_ = conflicting_ || length != length_.value_or(length);
  length_ = length;
}

void SampleCount::add(const at::Tensor& tensor) {
  if (tensor.defined() && tensor.dim() > 0) add(tensor.size(0));
}

std::optional<int64_t> Batch::size() const {
  SampleCount samples;
  held_->count(samples);
  return samples.agreed();
}

void Batch::throw_wrong_type(const std::type_info& wanted) const {
  throw UsageError(concat("the loader gives batches of type ", c10::demangle(held_->type().name()),
                          ", but ", c10::demangle(wanted.name()),
                          " is expected; make the module's batch type match the loader's"));
}

}  // namespace nt
