#pragma once

#include "nshtrainer/profilers/config.hpp"

namespace nt {

/// Records the operators of the third to fifth batches with PyTorch's profiler.
struct NT_API PyTorchProfilerConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  bool group_by_input_shapes = false;
  bool emit_nvtx = false;
  bool export_to_chrome = true;
  int64_t row_limit = 20;
  std::optional<std::string> sort_by_key;
  bool record_module_names = true;
  std::optional<Dict> table_kwargs;
  Dict additional_profiler_kwargs;

  /// Builds the profiler; throws a UsageError for an option that only Python's has.
  std::shared_ptr<Profiler> create(const ProfileOutput& output) const;
  static void describe(Fields<PyTorchProfilerConfig>& f);
};

/// The batches, counted from 0, at whose starts the PyTorch profiler's recording restarts and ends.
/// What precedes the restart is a warm-up, which is reported only if the run is no longer.
inline constexpr int64_t kProfileWarmUp = 2;
inline constexpr int64_t kProfileEnd = 5;

/// The action with which each batch of an entry point starts.
constexpr const char* batch_start_action(Entry entry) {
  constexpr std::array kHooks = {"on_train_batch_start", "on_validation_batch_start",
                                 "on_test_batch_start", "on_predict_batch_start"};
  return kHooks[static_cast<size_t>(entry)];
}

}  // namespace nt
