#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "nshtrainer/checkpoint/files.hpp"
#include "nshtrainer/checkpoint/io.hpp"

namespace nt {

/// A link, and the checkpoint that it should lead to.
struct CheckpointLink {
  std::filesystem::path path;
  std::filesystem::path target;
};

/// A place for a checkpoint, and what follows once it is safely there.
struct Destination {
  std::filesystem::path path;
  std::optional<CheckpointLink> link;
  /// Checkpoints to remove last of all. One that this save wrote or linked to is kept.
  std::vector<std::filesystem::path> prune;
  /// For this file's `CheckpointMetadata::kept_by`.
  std::optional<std::string> kept_by;
};

/// Commits checkpoints so that a crash at any moment leaves the old or the new one whole. One
/// thread uses a store. An error of a background save is thrown once, by the next call of any
/// method, which then does nothing else.
class NT_API CheckpointStore {
 public:
  explicit CheckpointStore(
      std::shared_ptr<CheckpointIO> io = std::make_shared<BackgroundCheckpointIO>());
  CheckpointStore(const CheckpointStore&) = delete;
  CheckpointStore& operator=(const CheckpointStore&) = delete;
  /// Waits for the save under way, and reports its error as a message.
  ~CheckpointStore();

  /// Waits for the previous save, then writes the state once for all destinations. The caller may
  /// change its tensors as soon as this returns. A state that cannot be copied is written before
  /// then. The metadata's path, file name, checksum and Unix time are filled in, and its timestamp
  /// if it is empty.
  void save(Value state, std::vector<Destination> destinations,
            std::optional<CheckpointMetadata> metadata = std::nullopt);

  /// Like `save` and then `wait`, but without copying the tensors.
  void save_and_wait(const Value& state, std::vector<Destination> destinations,
                     std::optional<CheckpointMetadata> metadata = std::nullopt);

  /// Replaces the environment in the metadata of later saves. It is most of that file, and this
  /// way it is turned into text once.
  void set_environment(const EnvironmentConfig& environment);

  /// Waits, and does what a killed process left undone after it had written `destination.path`.
  void complete(Destination destination);

  /// Whether the save under way, if any, has this destination.
  bool is_writing(const std::filesystem::path& path) const;

  /// Waits until no save is under way.
  void wait();

  /// The checkpoints completed since the last call, oldest first. It never blocks, and is cheap
  /// enough to call on every step.
  std::vector<SavedCheckpoint> take_finished();

  /// Waits, verifies a checkpoint and reads it through the plugin.
  LoadedState load(const std::filesystem::path& path);

  /// Waits, and removes a checkpoint through the plugin and, if asked, its metadata.
  void remove(const std::filesystem::path& path, bool metadata = true);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nt
