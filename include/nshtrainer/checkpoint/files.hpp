#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "nshtrainer/checkpoint/metadata.hpp"
#include "nshtrainer/checkpoint/torch_file.hpp"

namespace nt {

/// A complete checkpoint.
struct SavedCheckpoint {
  std::filesystem::path path;
  /// Empty if it was saved without any.
  std::optional<CheckpointMetadata> metadata;
};

/// Compares a checkpoint with the SHA-256 in its metadata, and throws an IoError that names it if
/// they differ. Returns false if there is no metadata to compare with.
NT_API bool verify_checkpoint(const std::filesystem::path& path);

/// Verifies a checkpoint and reads it, running no code from it.
NT_API LoadedState load_checkpoint(const std::filesystem::path& path);

/// The checkpoints that have metadata in a folder, by name, with paths that are right even if the
/// folder was moved. Links are left out, and so, with a warning, are damaged or orphaned entries.
/// For each one's `environment` and `hparams`, use `CheckpointMetadata::from_ckpt_path`.
NT_API std::vector<SavedCheckpoint> list_checkpoints(const std::filesystem::path& folder);

/// Atomically points `link` at a checkpoint and, if asked, its metadata's name at its metadata.
/// Unless `remove_existing` is set, something already at `link` is an IoError.
NT_API void link_checkpoint(const std::filesystem::path& file, const std::filesystem::path& link,
                            bool metadata = true, bool remove_existing = true);

/// Removes a checkpoint or a link to one and, if asked, its metadata. Either may be absent.
NT_API void remove_checkpoint(const std::filesystem::path& file, bool metadata = true);

}  // namespace nt
