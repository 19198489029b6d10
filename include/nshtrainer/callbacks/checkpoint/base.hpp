#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/checkpoint/checkpoints.hpp"
#include "nshtrainer/core/callback.hpp"
#include "nshtrainer/core/metric_config.hpp"

namespace nt {

/// Whether the first checkpoint is strictly better than the second.
using Ranking = std::function<bool(const CheckpointMetadata&, const CheckpointMetadata&)>;

/// Ranks by a metric. NaN or an absent value is worst, and the older wins a tie.
NT_API Ranking by_metric(MetricConfig metric);

/// Which checkpoints a callback keeps, and where.
struct CheckpointOptions {
  std::filesystem::path folder;
  /// A pattern for `format_file_name`, over `epoch`, `step`, `train_duration` and the metrics.
  std::string filename;
  /// Where to keep a link to the top checkpoint.
  std::optional<std::filesystem::path> link;
  bool weights_only = false;
  /// How many to keep, or nothing for all.
  std::optional<int64_t> topk = 1;
  /// If empty, the newest is best.
  Ranking ranking;
  /// Write each value in a file's name as `key=value`.
  bool label_values = false;
  /// Add `-v1` to a name rather than overwrite a file that this callback does not own.
  bool version_names = true;
};

/// Keeps the top checkpoints of a run. Derive from it, and call `save_checkpoints` from a hook.
class NT_API CheckpointBase : public Callback {
 public:
  explicit CheckpointBase(CheckpointOptions options);

  /// Saves the run if it ranks among the top, and prunes the one that it displaces. It does
  /// nothing outside a fit, in the sanity check or in a fast dev run.
  void save_checkpoints(Run& run);

  /// The checkpoints kept, best first. They are complete on disk once this returns.
  const std::vector<SavedCheckpoint>& kept();
  /// What it keeps, and where.
  CheckpointOptions& options() { return options_; }

  Role role() const override { return Role::checkpoint; }
  void setup(Run& run, Entry) override { find_earlier(run); }
  /// Completes a save that a kill cut short, since this callback may never save again.
  void on_fit_start(Run& run) override;
  std::vector<std::filesystem::path> checkpoints_named(Run& run, std::string_view keyword) override;

 protected:
  /// Whether the run is at a point where checkpoints are taken.
  static bool may_save(Run& run);
  /// Whether a validation that is ending should be saved with its epoch's end instead.
  static bool ends_epoch(const Run& run);
  /// Takes over this run's checkpoints in the folder, which is how a restart carries on.
  virtual void find_earlier(Run& run);
  /// Asks for a checkpoint that `kept` will wait for.
  virtual void request(Run& run, Destination destination);
  /// Puts a checkpoint in its place among those kept.
  void insert(SavedCheckpoint checkpoint);
  /// Stops keeping those beyond `topk`, and returns their paths.
  std::vector<std::filesystem::path> drop_surplus();

  CheckpointOptions options_;
  std::vector<SavedCheckpoint> kept_;

 private:
  size_t rank_of(const CheckpointMetadata& candidate) const;
  bool is_replay_of(const CheckpointMetadata& candidate, const CheckpointMetadata& saved) const;
  std::filesystem::path path_for(const CheckpointMetadata& candidate,
                                 const Checkpoints& checkpoints) const;
  bool link_lags() const;

  std::weak_ptr<Checkpoints> writer_;
  Clock::time_point built_ = Clock::now();
  int64_t first_step_ = 0;
  bool warned_of_divergence_ = false;
};

}  // namespace nt
