#pragma once

#include <memory>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/plugin.hpp"
#include "nshtrainer/core/settings.hpp"

namespace nt {

/// The kind of config that builds a plugin. An aggregate of this kind has
/// `std::shared_ptr<Plugin> create(const RunSettings&) const`.
class NT_API PluginConfigBase : public ConfigBase {
 public:
  /// Builds the plugin.
  virtual std::shared_ptr<Plugin> create_plugin(const RunSettings& settings) const = 0;

  /// Every plugin config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct PluginConfigBase::Adapter final : Adapted<PluginConfigBase, T> {
  using Adapted<PluginConfigBase, T>::Adapted;
  std::shared_ptr<Plugin> create_plugin(const RunSettings& settings) const override {
    return this->config.create(settings);
  }
};

/// Any plugin's config.
using PluginConfig = AnyConfig<PluginConfigBase>;

}  // namespace nt
