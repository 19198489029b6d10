#pragma once

#include "nshtrainer/loggers/config.hpp"

namespace nt {

/// Hands metrics and hyperparameters to `nshutils.ActSave`, which exists only in Python.
struct NT_API ActSaveLoggerConfig {
  bool enabled = true;
  int64_t priority = 0;
  std::optional<std::filesystem::path> log_dir;

  /// Throws a UsageError; Python builds this logger itself.
  static std::shared_ptr<Logger> create(const RunSettings& settings);
  static void describe(Fields<ActSaveLoggerConfig>& f);
};

}  // namespace nt
