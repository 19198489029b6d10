#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/nn/dtype.hpp"
#include "nshtrainer/plugins/config.hpp"

// The precision plugins of Python libraries. A C++ program can load and save these configs, but
// `create` throws a UsageError that says what to do instead.
namespace nt {

/// Quantizes the model's linear layers with bitsandbytes.
struct NT_API BitsandbytesPluginConfig {
  std::string mode;
  std::optional<DTypeConfig> dtype;
  std::optional<std::vector<std::string>> ignore_modules;

  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<BitsandbytesPluginConfig>& f);
};

/// The floating types of a run under DeepSpeed.
struct NT_API DeepSpeedPluginConfig {
  std::string precision;

  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<DeepSpeedPluginConfig>& f);
};

/// The floating types of a run under FSDP.
struct NT_API FSDPPrecisionPluginConfig {
  std::string precision;

  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<FSDPPrecisionPluginConfig>& f);
};

/// Float8 layers from Transformer Engine, which is not supported.
struct NT_API TransformerEnginePluginConfig {
  DTypeConfig weights_dtype;
  std::optional<Dict> recipe;
  std::optional<bool> replace_layers;
  std::optional<DTypeConfig> fallback_compute_dtype;

  [[noreturn]] static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<TransformerEnginePluginConfig>& f);
};

}  // namespace nt
