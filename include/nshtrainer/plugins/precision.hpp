#pragma once

#include <string>

#include "nshtrainer/plugins/config.hpp"

namespace nt {

/// The plugin for a value of `TrainerConfig.precision` on a device.
NT_API std::shared_ptr<Precision> make_precision(std::string_view name, c10::Device device);

/// Steps under autocast; with `16-mixed`, also a loss scale that adapts to overflow.
struct NT_API MixedPrecisionPluginConfig {
  std::string precision;
  std::string device;

  /// Builds the plugin.
  std::shared_ptr<Plugin> create(const RunSettings& settings) const;
  static void describe(Fields<MixedPrecisionPluginConfig>& f);
};

/// Parameters and inputs in 16 bits.
struct NT_API HalfPrecisionPluginConfig {
  std::string precision;

  /// Builds the plugin.
  std::shared_ptr<Plugin> create(const RunSettings& settings) const;
  static void describe(Fields<HalfPrecisionPluginConfig>& f);
};

/// Parameters and inputs in 64 bits.
struct NT_API DoublePrecisionPluginConfig {
  std::string precision = "64-true";

  /// Builds the plugin.
  std::shared_ptr<Plugin> create(const RunSettings& settings) const;
  static void describe(Fields<DoublePrecisionPluginConfig>& f);
};

}  // namespace nt
