#pragma once

#include "nshtrainer/checkpoint/checkpoints.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt {

/// Saves and loads a trainer's checkpoints.
class Trainer::Checkpointer final : public Checkpoints {
 public:
  Checkpointer(Trainer& trainer, std::shared_ptr<CheckpointIO> io)
      : trainer_(trainer), store_(std::move(io)) {}

  void request(Destination destination, bool weights_only) override;
  void complete(Destination destination) override;
  void wait() override;
  void finish_earlier() override;
  void settle() override { carry_out(/*awaited=*/false); }
  bool is_taken(const std::filesystem::path& path) const override;
  CheckpointMetadata describe() const override;
  std::optional<std::filesystem::path> source() const override { return loaded; }
  bool ready() const override { return ready_; }
  bool diverged() const override;

  /// Says whether the run has a state worth saving.
  void set_ready(bool ready);
  /// Waits, and removes a checkpoint.
  void remove(const std::filesystem::path& path, bool metadata);
  /// Reads the checkpoint that a path or keyword stands for, or nothing if there is none to load.
  /// A job that has `restarted` takes the run's newest instead, if it has one. Rank 0 chooses.
  std::optional<Dict> load(const std::string& source, bool restarted);

  /// The fit loop's state when it last ended, for a checkpoint that is saved after it.
  Value resting_loop;
  /// Whether the counters are those of a checkpoint that was only evaluated.
  bool counters_borrowed = false;
  /// The checkpoint that the latest entry point loaded.
  std::optional<std::filesystem::path> loaded;

 private:
  Destination sparing_named_file(Destination destination) const;
  void announce_finished();
  void carry_out(bool awaited);
  void commit(std::vector<Destination> destinations, bool weights_only, bool awaited);
  std::vector<std::filesystem::path> paths_named(std::string_view keyword);
  std::vector<std::filesystem::path> paths_by_age();
  Dict read(const std::filesystem::path& path);
  Dict read_first_intact(const std::vector<std::filesystem::path>& paths);
  std::optional<Dict> choose_and_read(const std::string& source, bool restarted);

  Trainer& trainer_;
  CheckpointStore store_;
  std::array<std::vector<Destination>, 2> requests_;  // Whole, and weights only.
  std::optional<std::filesystem::path> protected_;
  bool ready_ = false;
  bool environment_is_new_ = true;
  bool started_finite_ = true;
  bool settling_ = false;
};

}  // namespace nt
