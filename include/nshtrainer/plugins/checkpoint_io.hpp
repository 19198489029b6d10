#pragma once

#include <optional>

#include "nshtrainer/plugins/config.hpp"

namespace nt {

/// Writes checkpoints on the training thread, with no copy of the state.
struct NT_API TorchCheckpointIOPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<TorchCheckpointIOPlugin>& f);
};

/// Writes checkpoints while training goes on, as happens by default.
struct NT_API AsyncCheckpointIOPlugin {
  std::optional<TorchCheckpointIOPlugin> checkpoint_io;

  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<AsyncCheckpointIOPlugin>& f);
};

}  // namespace nt
