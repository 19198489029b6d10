#pragma once

#include "nshtrainer/callbacks/checkpoint/base.hpp"

namespace nt {

/// The arguments of Lightning's `ModelCheckpoint`.
struct NT_API ModelCheckpointOptions {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  std::optional<std::string> monitor;
  bool verbose = false;
  bool save_last = false;
  int64_t save_top_k = 1;
  bool save_on_exception = false;
  bool save_weights_only = false;
  Mode mode = Mode::min;
  bool auto_insert_metric_name = true;
  std::optional<int64_t> every_n_train_steps;
  std::optional<Duration> train_time_interval;
  std::optional<int64_t> every_n_epochs;
  std::optional<bool> save_on_train_epoch_end;
  bool enable_version_counter = true;

  static void describe(Fields<ModelCheckpointOptions>& f);
};

/// Lightning's checkpoint callback. Several may share a folder, so it knows its files from its
/// saved state, and those that a kill kept out of that by their metadata's `kept_by`.
class NT_API ModelCheckpoint final : public CheckpointBase {
 public:
  explicit ModelCheckpoint(const ModelCheckpointOptions& options = {});

  /// The path of `last.ckpt`, or of `last-v1.ckpt` if that is another run's, once it is saved.
  std::optional<std::filesystem::path> last_path();

  void setup(Run& run, Entry entry) override;
  void on_fit_start(Run& run) override;
  void on_train_batch_end(Run& run, const StepOutput&, const Batch&, const BatchPosition&) override;
  void on_validation_end(Run& run) override;
  void on_train_epoch_end(Run& run) override;
  void on_train_end(Run& run) override;
  void on_exception(Run& run, const std::exception_ptr& error) override;
  std::vector<std::filesystem::path> checkpoints_named(Run& run, std::string_view keyword) override;
  std::string state_key() const override;
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;

 private:
  void find_earlier(Run&) override {}
  void request(Run& run, Destination destination) override;
  void adopt_strays(Run& run);
  bool epoch_is_due(const Run& run) const;
  void save_top(Run& run);
  void save_last(Run& run);

  ModelCheckpointOptions arguments_;
  int64_t every_n_epochs_;
  std::string keeper_;  // Stays the same over restarts, though the run's id may not.
  std::vector<std::string> displaced_;  // The names that the latest top save prunes.
  bool restored_ = false;
  int64_t top_saved_at_ = 0;
  std::optional<std::filesystem::path> last_path_;
  int64_t last_saved_at_ = -1;
  bool awaits_epoch_end_ = false;
  Clock::time_point timed_save_ = Clock::now();
};

}  // namespace nt
