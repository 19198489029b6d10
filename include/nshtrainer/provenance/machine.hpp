#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// The operating system and its load.
struct NT_API EnvironmentLinuxEnvironmentConfig {
  std::optional<std::string> user;
  std::optional<std::string> hostname;
  std::optional<std::string> system;
  std::optional<std::string> release;
  std::optional<std::string> version;
  std::optional<std::string> machine;
  std::optional<std::string> processor;
  std::optional<int64_t> cpu_count;
  std::optional<int64_t> memory;
  std::optional<Duration> uptime;
  std::optional<double> boot_time;
  std::optional<std::array<double, 3>> load_avg;

  static void describe(Fields<EnvironmentLinuxEnvironmentConfig>& f);
};

/// One GPU.
struct NT_API EnvironmentGPUConfig {
  std::optional<std::string> name;
  std::optional<int64_t> total_memory;
  std::optional<int64_t> major;
  std::optional<int64_t> minor;
  std::optional<int64_t> multi_processor_count;

  static void describe(Fields<EnvironmentGPUConfig>& f);
};

/// The CUDA that torch was built with.
struct NT_API EnvironmentCUDAConfig {
  std::optional<bool> is_available;
  std::optional<std::string> version;
  std::optional<int64_t> cudnn_version;

  static void describe(Fields<EnvironmentCUDAConfig>& f);
};

/// The processors, memory and disk.
struct NT_API EnvironmentHardwareConfig {
  std::optional<int64_t> cpu_count_physical;
  std::optional<int64_t> cpu_count_logical;
  std::optional<double> cpu_frequency_current;
  std::optional<double> cpu_frequency_min;
  std::optional<double> cpu_frequency_max;
  std::optional<int64_t> ram_total;
  std::optional<int64_t> ram_available;
  std::optional<int64_t> disk_total;
  std::optional<int64_t> disk_used;
  std::optional<int64_t> disk_free;
  std::optional<int64_t> gpu_count;
  std::optional<std::vector<EnvironmentGPUConfig>> gpus;
  std::optional<EnvironmentCUDAConfig> cuda;

  static void describe(Fields<EnvironmentHardwareConfig>& f);
};

/// Describes the operating system.
NT_API EnvironmentLinuxEnvironmentConfig capture_linux();

/// Describes the hardware.
NT_API EnvironmentHardwareConfig capture_hardware();

/// This host's name.
NT_API std::string host_name();

}  // namespace nt
