#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// How many checkpoints to keep: a number, or `"all"`.
using TopK = std::variant<int64_t, std::string>;

/// Keeps the checkpoints with the best value of a metric.
struct NT_API BestCheckpointCallbackConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  bool save_weights_only = false;
  bool save_symlink = true;
  TopK topk = 1;
  std::optional<MetricConfig> metric;
  bool throw_on_no_metric = true;

  /// Builds the callback, or gives null if there is no metric and that is allowed.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<BestCheckpointCallbackConfig>& f);
};

/// Keeps the newest checkpoints: after each validation and epoch, at the end, and on a signal.
struct NT_API LastCheckpointCallbackConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  bool save_weights_only = false;
  bool save_symlink = true;
  TopK topk = 1;
  std::optional<Duration> save_on_time_interval;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<LastCheckpointCallbackConfig>& f);
};

/// Saves a checkpoint when an entry point fails or is interrupted.
struct NT_API OnExceptionCheckpointCallbackConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<OnExceptionCheckpointCallbackConfig>& f);
};

/// The checkpoints that a run keeps.
struct NT_API CheckpointSavingConfig {
  bool enabled = true;
  std::vector<CallbackConfig> checkpoint_callbacks = {
      BestCheckpointCallbackConfig{.throw_on_no_metric = false}, LastCheckpointCallbackConfig{},
      OnExceptionCheckpointCallbackConfig{}};

  static void describe(Fields<CheckpointSavingConfig>& f);
};

}  // namespace nt
