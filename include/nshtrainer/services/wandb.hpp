#pragma once

// Weights & Biases has only a Python client. These tables let a file that names it load in C++,
// where building an enabled one throws a UsageError that says how to upload the run afterwards.

#include <string>
#include <variant>

#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/loggers/config.hpp"

namespace nt {

/// Has W&B record the model's graph, gradients or parameters.
struct NT_API WandbWatchCallbackConfig {
  bool enabled = true;
  std::optional<std::string> log;
  bool log_graph = true;
  int64_t log_freq = 100;

  /// Gives null if disabled, and otherwise throws.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<WandbWatchCallbackConfig>& f);
};

/// Sends nshrunner's snapshot of the code to W&B.
struct NT_API WandbUploadCodeCallbackConfig {
  bool enabled = true;

  /// Gives null if disabled, and otherwise throws.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<WandbUploadCodeCallbackConfig>& f);
};

/// Logs to Weights & Biases.
struct NT_API WandbLoggerConfig {
  bool enabled = true;
  int64_t priority = 2;
  std::optional<std::filesystem::path> log_dir;
  std::optional<std::string> project;
  std::variant<bool, std::string> log_model = false;
  std::optional<WandbUploadCodeCallbackConfig> log_code = WandbUploadCodeCallbackConfig{};
  std::optional<WandbWatchCallbackConfig> watch = WandbWatchCallbackConfig{};
  bool offline = false;
  bool use_wandb_core = true;

  /// Throws.
  static std::shared_ptr<Logger> create(const RunSettings& settings);
  static void describe(Fields<WandbLoggerConfig>& f);
};

}  // namespace nt
