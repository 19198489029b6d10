#include "nshtrainer/plugins/accelerator.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "nshtrainer/plugins/xla.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

Registry& AcceleratorConfigBase::registry() {
  static Registry registry("accelerator",
                           AcceleratorConfig::add_to<CPUAcceleratorConfig, CUDAAcceleratorConfig,
                                                     MPSAcceleratorConfig, XLAAcceleratorConfig>);
  return registry;
}

void CPUAcceleratorConfig::describe(Fields<CPUAcceleratorConfig>& f) {
  f.tag("cpu");
  f.doc("The CPU.");
}

void CUDAAcceleratorConfig::describe(Fields<CUDAAcceleratorConfig>& f) {
  f.tag("gpu");
  f.doc("A CUDA or ROCm GPU.");
}

void MPSAcceleratorConfig::describe(Fields<MPSAcceleratorConfig>& f) {
  f.tag("mps");
  f.doc("An Apple GPU.");
}

int64_t count_devices(c10::DeviceType type) {
  if (type == c10::kCPU) return 1;
  // After torch.compile, the generic interface reports a CUDA device that is only pretended.
  if (type == c10::kCUDA) return at::detail::getCUDAHooks().deviceCount();
  return c10::impl::hasDeviceGuardImpl(type) ? c10::impl::getDeviceGuardImpl(type)->deviceCount()
                                             : 0;
}

c10::DeviceType accelerator_named(std::string_view name) {
  if (name == "cpu") return c10::kCPU;
  if (name == "cuda") return c10::kCUDA;
  if (name == "mps") return c10::kMPS;
  if (name != "gpu" && name != "auto") {
    throw UsageError(concat("accelerator ", in_quotes(name), " is not supported; use cpu or gpu"));
  }
  if (count_devices(c10::kMPS) > 0) return c10::kMPS;
  return name == "gpu" || count_devices(c10::kCUDA) > 0 ? c10::kCUDA : c10::kCPU;
}

}  // namespace nt
