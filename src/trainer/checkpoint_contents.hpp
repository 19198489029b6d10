#pragma once

#include "nshtrainer/core/run.hpp"

namespace nt {

/// The parts of a checkpoint that a `Run` does not hold.
struct CheckpointSources {
  DataModule* datamodule = nullptr;
  Value config;
  /// What `FitLoop::state_dict` gave, or null.
  Value loop;
};

/// The run as a checkpoint with Lightning's keys, after its hooks have seen it.
Dict collect_checkpoint(Run& run, const CheckpointSources& sources, bool weights_only);

/// Runs the load hooks, and restores the model, the callbacks and the data module.
void restore_components(Run& run, DataModule* datamodule, Dict& checkpoint);

/// Restores the optimizers, the schedulers and the loss scale.
void restore_optimization(Run& run, const Dict& checkpoint);

/// The fit loop's saved state, or null in a checkpoint that another trainer wrote.
Value saved_loop(const Dict& checkpoint);

/// The counters of any checkpoint. One without our loop state is placed at the start of an epoch.
Progress saved_progress(const Dict& checkpoint);

}  // namespace nt
