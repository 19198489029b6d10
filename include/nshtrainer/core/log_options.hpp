#pragma once

#include <optional>
#include <string>

#include "nshtrainer/core/metric_value.hpp"

namespace nt {

/// How a value is logged. What is unset comes from the log contexts, and then from the hook.
struct NT_API LogOptions {
  /// Show it in the progress bar (default: no).
  std::optional<bool> prog_bar;
  /// Send it to the loggers (default: yes).
  std::optional<bool> logger;
  /// Record each value (default: in training batches).
  std::optional<bool> on_step;
  /// Record one value for the epoch (default: elsewhere).
  std::optional<bool> on_epoch;
  /// How the epoch's value is made (default: the mean, weighted by batch size).
  std::optional<Reduction> reduce_fx;
  /// Reduce over all ranks even a per-step value or one from an epoch-end hook (default: no).
  std::optional<bool> sync_dist;
  /// With several loaders, end the name in `/dataloader_idx_N` (default: yes).
  std::optional<bool> add_dataloader_idx;
  /// The value's weight in the mean (default: the number of samples in the batch).
  std::optional<double> batch_size;
  /// Only rank 0 logs it, so it is not reduced over ranks (default: no).
  std::optional<bool> rank_zero_only;

  /// Fills in from `outer` whatever is unset.
  void inherit(const LogOptions& outer);
};

/// Settings for every `log` call within a scope.
struct LogContext {
  /// Put before each name, after the prefixes of outer contexts.
  std::string prefix;
  /// Drop the calls; the innermost context that sets this decides.
  std::optional<bool> disabled;
  LogOptions options;
};

/// What may be logged from a hook.
enum class LogRule {
  forbidden,
  per_step,    ///< Anything; by default each value is recorded.
  per_epoch,   ///< Anything; by default the epoch's value is recorded.
  epoch_only,  ///< Only an epoch's value.
};

/// A hook that the loop is calling.
struct HookSite {
  const char* name = "the trainer";
  LogRule rule = LogRule::forbidden;
};

}  // namespace nt
