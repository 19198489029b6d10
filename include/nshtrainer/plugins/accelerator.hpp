#pragma once

#include <c10/core/Device.h>

#include "nshtrainer/config/registry.hpp"

namespace nt {

/// The kind of config that picks a type of device. An aggregate of this kind has
/// `c10::DeviceType create() const`.
class NT_API AcceleratorConfigBase : public ConfigBase {
 public:
  /// The type of device.
  virtual c10::DeviceType create_accelerator() const = 0;

  /// Every accelerator config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct AcceleratorConfigBase::Adapter final : Adapted<AcceleratorConfigBase, T> {
  using Adapted<AcceleratorConfigBase, T>::Adapted;
  c10::DeviceType create_accelerator() const override { return this->config.create(); }
};

/// Any accelerator's config.
using AcceleratorConfig = AnyConfig<AcceleratorConfigBase>;

/// The CPU.
struct NT_API CPUAcceleratorConfig {
  static c10::DeviceType create() { return c10::kCPU; }
  static void describe(Fields<CPUAcceleratorConfig>& f);
};

/// A CUDA or ROCm GPU.
struct NT_API CUDAAcceleratorConfig {
  static c10::DeviceType create() { return c10::kCUDA; }
  static void describe(Fields<CUDAAcceleratorConfig>& f);
};

/// An Apple GPU.
struct NT_API MPSAcceleratorConfig {
  static c10::DeviceType create() { return c10::kMPS; }
  static void describe(Fields<MPSAcceleratorConfig>& f);
};

/// The number of devices of a type that this process can use.
NT_API int64_t count_devices(c10::DeviceType type);

/// The type of device that a name such as `gpu` or `auto` stands for on this machine.
NT_API c10::DeviceType accelerator_named(std::string_view name);

}  // namespace nt
