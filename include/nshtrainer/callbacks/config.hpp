#pragma once

#include <memory>
#include <vector>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/callback.hpp"
#include "nshtrainer/core/settings.hpp"

namespace nt {

/// How a callback takes its place among the others.
struct CallbackMetadata {
  /// Callbacks of higher priority run first.
  int64_t priority = 0;
  /// Leave it out if another of its class is present.
  bool ignore_if_exists = false;
  /// Keep it under `barebones`.
  bool enabled_for_barebones = false;
};

/// A callback as a config builds it.
struct CallbackWithMetadata {
  std::shared_ptr<Callback> callback;
  CallbackMetadata metadata;
};

/// The kind of config that builds callbacks. An aggregate of this kind has
/// `create(const RunSettings&) const`, which returns `Callbacks` or one that may be null. It may
/// also have a `static constexpr CallbackMetadata metadata`.
class NT_API CallbackConfigBase : public ConfigBase {
 public:
  /// Builds any number of callbacks.
  virtual std::vector<CallbackWithMetadata> create_callbacks(const RunSettings& settings) const = 0;

  /// Every callback config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

/// The callbacks that an aggregate builds, registered or not.
template <class T>
std::vector<CallbackWithMetadata> build_callbacks(const T& config, const RunSettings& settings) {
  CallbackMetadata metadata;
  if constexpr (requires { T::metadata; }) metadata = T::metadata;
  std::vector<CallbackWithMetadata> built;
  for (const auto& callback : Callbacks{config.create(settings)}) {
    if (callback) built.push_back({callback, metadata});
  }
  return built;
}

template <class T>
struct CallbackConfigBase::Adapter final : Adapted<CallbackConfigBase, T> {
  using Adapted<CallbackConfigBase, T>::Adapted;
  std::vector<CallbackWithMetadata> create_callbacks(const RunSettings& settings) const override {
    return build_callbacks(this->config, settings);
  }
};

/// Any callback's config.
using CallbackConfig = AnyConfig<CallbackConfigBase>;

}  // namespace nt
