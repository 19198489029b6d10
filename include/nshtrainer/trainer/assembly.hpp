#pragma once

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/trainer/config.hpp"

namespace nt {

/// Whether the callbacks of `checkpoint_saving` are built.
NT_API bool saves_checkpoints(const TrainerConfig& config, const RunSettings& settings);

/// The config's loggers, highest priority first, followed by the given ones.
NT_API Loggers assemble_loggers(const TrainerConfig& config, const RunSettings& settings,
                                const Loggers& given);

/// The config's profiler, or null.
NT_API std::shared_ptr<Profiler> assemble_profiler(const TrainerConfig& config,
                                                   const RunSettings& settings);

/// The config's callbacks by priority, then the given ones, then the progress bar and summary, with
/// checkpoint callbacks moved to the end.
NT_API Callbacks assemble_callbacks(const TrainerConfig& config, const RunSettings& settings,
                                    const Callbacks& given);

/// Adds a model's callbacks, each of which replaces those of its class or of a base class.
NT_API Callbacks merge_callbacks(Callbacks existing, const Callbacks& added);

}  // namespace nt
