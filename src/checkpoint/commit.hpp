#pragma once

#include <string>
#include <vector>

#include "nshtrainer/checkpoint/store.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"

namespace nt {

/// One save: the files and their metadata, then the links, and only then the pruning.
class Commit {
 public:
  /// Does all that must happen on the training thread. `environment` is null, or text from
  /// `sidecar::format_environment` to replace the metadata's own.
  Commit(CheckpointIO& io, std::vector<Destination> destinations,
         std::optional<CheckpointMetadata> metadata,
         std::shared_ptr<const std::string> environment);

  /// Does the rest, on any thread.
  void run(const Value& state);
  /// The first step of `run`: clears the half-written files of dead processes.
  void clear_remains() const;
  /// The last step of `run`.
  void link_and_prune();
  /// Whether this is one of the destinations; safe during `run`.
  bool writes(const std::filesystem::path& path) const;

  /// The checkpoints that are in place, also after an error.
  std::vector<SavedCheckpoint> saved;
  /// Held back for the training thread, because a message handler may need its locks.
  std::vector<std::string> warnings;

 private:
  void store(const Value& state, const std::filesystem::path& path);
  void hash_and_write(std::string_view bytes, AtomicFile& file);
  void publish(const std::filesystem::path& path, const std::function<void()>& put_in_place);
  void prune(const std::filesystem::path& path);
  bool attempt(const std::function<void()>& step);

  CheckpointIO& io_;
  std::vector<Destination> destinations_;
  std::optional<CheckpointMetadata> metadata_;
  std::shared_ptr<const std::string> environment_;
  // Set up on the training thread, so that a fork there never finds OpenSSL's locks held.
  Sha256 hash_;
  std::string checksum_;
  std::optional<std::filesystem::path> written_;
  bool may_prune_ = true;
};

}  // namespace nt
