#pragma once

#include "trainer/engine.hpp"

namespace nt {

/// How one evaluation runs.
struct Evaluation {
  Stage stage = Stage::validate;
  /// The step under which the loggers get the epoch's metrics.
  int64_t log_step = 0;
  /// At most this many batches of each loader.
  std::optional<int64_t> most_batches;
  bool inference_mode = false;
  bool keep_predictions = false;
  /// Called once the results are logged, before the stage's last hook.
  std::function<void()> on_results;
};

/// Runs the validation, test or prediction loop over the stage's loaders.
EntryResult evaluate(Engine& engine, const Evaluation& evaluation);

/// A table of each loader's metrics.
std::string format_results(Stage stage, const std::vector<Numbers>& results);

}  // namespace nt
