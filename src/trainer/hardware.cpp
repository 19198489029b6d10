#include "trainer/hardware.hpp"

#include <ATen/Context.h>

#include <cstdlib>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

[[noreturn]] void refuse_several_devices(const std::string& cause) {
  throw UsageError(concat(cause, ", but training on several devices is not supported; use one"));
}

c10::DeviceType device_type(const TrainerConfig& config) {
  if (!config.accelerator) return accelerator_named("auto");
  if (const auto* name = std::get_if<std::string>(&*config.accelerator)) {
    return accelerator_named(*name);
  }
  return std::get<AcceleratorConfig>(*config.accelerator)->create_accelerator();
}

// Ranks that a launcher started would each train alone, and overwrite each other's files.
void require_single_process(const TrainerConfig& config) {
  if (config.num_nodes > 1) refuse_several_devices(concat("num_nodes is ", config.num_nodes));
  if (config.strategy.value_or("auto") != "auto" && config.strategy != "single_device") {
    refuse_several_devices(concat("strategy is ", in_quotes(*config.strategy)));
  }
  std::vector variables = {"WORLD_SIZE", "SLURM_STEP_NUM_TASKS", "OMPI_COMM_WORLD_SIZE"};
  if (config.auto_determine_num_nodes) variables.push_back("SLURM_STEP_NUM_NODES");
  for (const char* variable : variables) {
    const char* size = std::getenv(variable);
    if (size != nullptr && std::strtol(size, nullptr, 10) > 1) {
      refuse_several_devices(concat(variable, " is ", size));
    }
  }
}

int64_t device_index(const TrainerConfig& config, int64_t available) {
  const auto devices = config.devices.value_or("auto");
  const auto* indices = std::get_if<std::vector<int64_t>>(&devices);
  int64_t wanted = 1;
  if (indices != nullptr) wanted = std::ssize(*indices);
  if (const auto* count = std::get_if<int64_t>(&devices)) wanted = *count < 0 ? available : *count;
  if (const auto* word = std::get_if<std::string>(&devices)) {
    if (*word == "all") wanted = available;
    if (*word == "auto" && available > 1)
      inform(concat("using the first of ", available, " devices"));
  }
  if (wanted == 0) throw UsageError("devices names no device; ask for at least one");
  if (wanted > 1) refuse_several_devices(concat("devices asks for ", wanted));
  return indices != nullptr ? indices->front() : 0;
}

}  // namespace

c10::Device select_device(const TrainerConfig& config) {
  const c10::DeviceType type = device_type(config);
  const int64_t available = count_devices(type);
  const std::string kind = c10::DeviceTypeName(type);
  if (available == 0) {
    throw UsageError(concat("accelerator asks for a ", kind, " device, but this machine has none ",
                            "that torch can use; set accelerator to auto or cpu"));
  }
  require_single_process(config);
  const int64_t index = device_index(config, available);
  if (index < 0 || index >= available) {
    throw UsageError(concat("devices asks for ", kind, " device ", index, " of ", available));
  }
  return type == c10::kCPU ? c10::Device(type)
                           : c10::Device(type, static_cast<c10::DeviceIndex>(index));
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
