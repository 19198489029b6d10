#pragma once

#include <filesystem>
#include <optional>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Saves activations through `nshutils.ActSave`, which only Python has.
struct NT_API ActSaveConfig {
  bool enabled = true;
  std::optional<std::filesystem::path> save_dir;

  /// Throws a UsageError, unless it is disabled.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<ActSaveConfig>& f);
};

}  // namespace nt
