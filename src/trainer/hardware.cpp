#include "trainer/hardware.hpp"

#include <ATen/Context.h>

#include <cstdlib>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

c10::DeviceType device_type(const TrainerConfig& config) {
  if (!config.accelerator) return accelerator_named("auto");
  if (const auto* name = std::get_if<std::string>(&*config.accelerator)) {
    return accelerator_named(*name);
  }
  return std::get<AcceleratorConfig>(*config.accelerator)->create_accelerator();
}

}  // namespace

DeviceChoice::DeviceChoice(const TrainerConfig& config)
    : type_(device_type(config)), available_(count_devices(type_)) {
  if (available_ == 0) {
    throw UsageError(concat("accelerator asks for a ", c10::DeviceTypeName(type_),
                            " device, but this machine has none ",
                            "that torch can use; set accelerator to auto or cpu"));
  }
  const auto devices = config.devices.value_or("auto");
  if (const auto* indices = std::get_if<std::vector<int64_t>>(&devices)) {
    indices_ = *indices;
    count_ = std::ssize(indices_);
  } else if (const auto* count = std::get_if<int64_t>(&devices)) {
    count_ = *count < 0 ? available_ : *count;
  } else if (std::get<std::string>(devices) == "all") {
    count_ = available_;
  }
  if (count_ == 0) throw UsageError("devices names no device; ask for at least one");
  for (int64_t rank = 0; rank < count_; ++rank) device(rank);
}

c10::Device DeviceChoice::device(int64_t local_rank) const {
  // A scheduler may show each task only its own GPU.
  int64_t index = type_ == c10::kCPU || (!count_ && available_ == 1) ? 0 : local_rank;
  if (!indices_.empty()) index = indices_.at(local_rank);
  if (index < 0 || index >= available_) {
    throw UsageError(concat("devices asks for ", c10::DeviceTypeName(type_), " device ", index,
                            " of ", available_));
  }
  return type_ == c10::kCPU ? c10::Device(type_)
                            : c10::Device(type_, static_cast<c10::DeviceIndex>(index));
}

void configure_kernels(const TrainerConfig& config) {
  at::Context& context = at::globalContext();
  if (config.deterministic) {
    const bool warn_only = std::holds_alternative<std::string>(*config.deterministic);
    const bool deterministic = warn_only || std::get<bool>(*config.deterministic);
    context.setDeterministicAlgorithms(deterministic, warn_only);
    if (deterministic) {
      context.setBenchmarkCuDNN(false);
      // cuBLAS is deterministic only with a fixed workspace.
      setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*overwrite=*/0);
    }
  }
  if (config.benchmark) context.setBenchmarkCuDNN(*config.benchmark);
  if (config.set_float32_matmul_precision) {
    context.setFloat32MatmulPrecision(*config.set_float32_matmul_precision);
  }
}

}  // namespace nt
