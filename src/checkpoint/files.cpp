#include "nshtrainer/checkpoint/files.hpp"

#include <algorithm>

#include "checkpoint/sidecar.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

namespace fs = std::filesystem;

bool verify_checkpoint(const fs::path& path) {
  const fs::path file = sidecar::followed(path);
  const fs::path metadata = sidecar::current_file(file);
  const auto expected = sidecar::claimed_checksum(metadata, file);
  if (!expected) return false;
  if (sha256_of_file(file) == *expected) return true;
  throw IoError(concat("cannot load ", path.string(), ": it is damaged, as its SHA-256 is not the ",
                       "one in ", metadata.string(), " (if you changed the checkpoint yourself, ",
                       "remove that file)"));
}

LoadedState load_checkpoint(const fs::path& path) {
  verify_checkpoint(path);
  return read_torch_file(path);
}

std::vector<SavedCheckpoint> list_checkpoints(const fs::path& folder) {
  std::vector<SavedCheckpoint> found;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    // A kill can leave a whole checkpoint with only its pending metadata.
    const bool pending = entry.path().extension() == sidecar::kPendingSuffix;
    if (!pending && !entry.path().string().ends_with(sidecar::kSuffix)) continue;
    if (entry.is_symlink(ignored)) continue;
    try {
      CheckpointMetadata metadata = sidecar::decode(sidecar::read_head(entry), entry);
      const fs::path file = folder / fs::path(metadata.checkpoint_filename).filename();
      if (!pending && (metadata_path(file) != entry || !fs::is_regular_file(file, ignored))) {
        throw IoError("its checkpoint is gone");
      }
      if (sidecar::current_file(file).filename() == entry.path().filename()) {
        found.push_back({file, std::move(metadata)});
      }
    } catch (const Error& error) {
      warn(concat("ignoring ", entry.path().string(), ": ", error.what()));
    }
  }
  std::ranges::sort(found, {}, &SavedCheckpoint::path);
  return found;
}

void link_checkpoint(const fs::path& file, const fs::path& link, bool metadata,
                     bool remove_existing) {
  std::error_code ignored;
  if (!fs::exists(file, ignored)) {
    throw IoError(concat("cannot link to ", file.string(), ": there is no such file"));
  }
  if (!remove_existing && fs::exists(fs::symlink_status(link, ignored))) {
    throw IoError(concat("cannot create the link ", link.string(), ": it exists"));
  }
  // Linking a checkpoint to a link to itself would destroy it.
  if (sidecar::followed(file) == in_real_folder(link)) return;
  symlink_or_copy(file, link);
  if (!metadata) return;
  if (fs::exists(metadata_path(file), ignored)) {
    symlink_or_copy(metadata_path(file), metadata_path(link));
  } else {
    sidecar::remove(link);
  }
}

void remove_checkpoint(const fs::path& file, bool metadata) {
  const auto remove_data = [&] { remove_file(file); };
  if (metadata) {
    sidecar::remove_along(file, remove_data);
  } else {
    remove_data();
  }
}

}  // namespace nt
