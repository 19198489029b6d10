#include "provenance/gpus.hpp"

#include <ATen/detail/CUDAHooksInterface.h>
#include <dlfcn.h>

#include <memory>

#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Values of CUdevice_attribute.
constexpr int kMultiprocessorCount = 16;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;

// LibTorch gives device properties only through CUDA's headers, which the build does not need.
// So this asks the driver, which LibTorch has loaded by the time it has counted a GPU.
class CudaDriver {
 public:
  EnvironmentGPUConfig describe(int index) const {
    EnvironmentGPUConfig gpu;
    int device = 0;
    if (!call("cuDeviceGet", &device, index)) return gpu;
    std::array<char, 256> name{};
    if (call("cuDeviceGetName", name.data(), int{name.size() - 1}, device)) gpu.name = name.data();
    if (size_t bytes = 0; call("cuDeviceTotalMem_v2", &bytes, device)) gpu.total_memory = bytes;
    gpu.major = attribute(kCapabilityMajor, device);
    gpu.minor = attribute(kCapabilityMinor, device);
    gpu.multi_processor_count = attribute(kMultiprocessorCount, device);
    return gpu;
  }

 private:
  template <class... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    void* function = library_ ? ::dlsym(library_.get(), name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

  std::optional<int64_t> attribute(int which, int device) const {
    int number = 0;
    if (!call("cuDeviceGetAttribute", &number, which, device)) return std::nullopt;
    return number;
  }

  std::unique_ptr<void, int (*)(void*)> library_{::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD),
                                                 ::dlclose};
};

}  // namespace

void add_gpus(EnvironmentHardwareConfig& hardware) {
  const at::CUDAHooksInterface& hooks = at::detail::getCUDAHooks();
  EnvironmentCUDAConfig& cuda = hardware.cuda.emplace();
  cuda.is_available = hooks.hasCUDA();
  if (hooks.hasCUDART()) {
    cuda.version = concat(hooks.versionCUDART() / 1000, '.', hooks.versionCUDART() % 1000 / 10);
  }
  if (hooks.compiledWithCuDNN()) cuda.cudnn_version = hooks.versionCuDNN();
  if (!*cuda.is_available) return;

  const CudaDriver driver;
  hardware.gpu_count = hooks.deviceCount();
  hardware.gpus.emplace();
  for (int i = 0; i < *hardware.gpu_count; ++i) hardware.gpus->push_back(driver.describe(i));
}

}  // namespace nt
