#pragma once

#include <c10/core/DeviceType.h>

#include <string>

#include "nshtrainer/plugins/config.hpp"

// XLA is not supported. Its configs load and save, so that old files stay readable, but `create`
// throws a UsageError that says what to use instead.
namespace nt {

/// A TPU.
struct NT_API XLAAcceleratorConfig {
  [[noreturn]] static c10::DeviceType create();
  static void describe(Fields<XLAAcceleratorConfig>& f);
};

/// The floating types of a run on a TPU.
struct NT_API XLAPluginConfig {
  std::string precision;

  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<XLAPluginConfig>& f);
};

/// The ranks of a TPU pod.
struct NT_API XLAEnvironmentPlugin {
  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<XLAEnvironmentPlugin>& f);
};

/// Writes checkpoints from a TPU.
struct NT_API XLACheckpointIOPlugin {
  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<XLACheckpointIOPlugin>& f);
};

}  // namespace nt
