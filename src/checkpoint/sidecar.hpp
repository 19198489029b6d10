#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "nshtrainer/checkpoint/metadata.hpp"

// A checkpoint and its metadata are two files, and no rename replaces both. So the new metadata is
// first written under a pending name, then the checkpoint is renamed, then the metadata. Whenever a
// crash comes, the checkpoint matches one of the two.
namespace nt::sidecar {

inline constexpr std::string_view kSuffix = ".metadata.json";
inline constexpr std::string_view kPendingSuffix = ".nt-pending";

/// An environment as the lines that it takes in a metadata file.
std::string format_environment(const EnvironmentConfig& environment);

/// The text of a metadata file, with those lines, if given, in place of its own environment's.
std::string format(const CheckpointMetadata& metadata, const std::string* environment);

/// The tree of a metadata file up to its environment, which takes far longer to parse than the
/// rest.
Value read_head(const std::filesystem::path& metadata);

/// The metadata that a file's tree describes.
CheckpointMetadata decode(const Value& tree, const std::filesystem::path& source);

/// Where a checkpoint's next metadata waits.
std::filesystem::path pending_path(const std::filesystem::path& checkpoint);

/// The file that a link leads to, or else the path itself.
std::filesystem::path followed(const std::filesystem::path& checkpoint);

/// The checksum that a metadata file gives for a checkpoint; nothing if it is absent, unreadable
/// or about another file, as `model.metadata.json` may be about `model.pt` or `model.ckpt`.
std::optional<std::string> claimed_checksum(const std::filesystem::path& metadata,
                                            const std::filesystem::path& checkpoint);

/// The metadata file that describes the checkpoint as it is now.
std::filesystem::path current_file(const std::filesystem::path& checkpoint);

/// Removes a checkpoint's metadata, unless it is about another file that still exists.
void remove(const std::filesystem::path& checkpoint);

/// Has `remove_data` remove a checkpoint, and removes its metadata. That is pending meanwhile, so
/// that after a crash `recover` either restores or drops it.
void remove_along(const std::filesystem::path& checkpoint,
                  const std::function<void()>& remove_data);

/// Completes or drops the pending metadata that crashes left in a folder.
void recover(const std::filesystem::path& folder);

}  // namespace nt::sidecar
