#include "checkpoint/sidecar.hpp"

#include "nshtrainer/checkpoint/metadata.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/links.hpp"

namespace nt::sidecar {
namespace {

namespace fs = std::filesystem;

struct Claim {
  std::string filename;
  std::string checksum;
};

// Reads only two keys, so that metadata from any version verifies its checkpoint.
std::optional<Claim> read_claim(const fs::path& metadata) {
  try {
    const Value tree = read_json_file(metadata);
    return Claim{tree.at("checkpoint_filename").as_string(),
                 tree.at("checkpoint_checksum").as_string()};
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_of_another_file(const fs::path& checkpoint) {
  const fs::path metadata = metadata_path(checkpoint);
  std::error_code ignored;
  const auto claim = fs::is_symlink(metadata, ignored) ? std::nullopt : read_claim(metadata);
  return claim && claim->filename != checkpoint.filename() &&
         fs::exists(metadata.parent_path() / claim->filename, ignored);
}

bool pending_is_current(const fs::path& checkpoint) {
  const auto checksum = claimed_checksum(pending_path(checkpoint), checkpoint);
  std::error_code ignored;
  return checksum && fs::is_regular_file(checkpoint, ignored) &&
         checksum == sha256_of_file(checkpoint);
}

}  // namespace

fs::path pending_path(const fs::path& checkpoint) { return fs::path(checkpoint) += kPendingSuffix; }

fs::path followed(const fs::path& checkpoint) {
  std::error_code error;
  const fs::path target = fs::canonical(checkpoint, error);
  return error ? checkpoint : target;
}

std::optional<std::string> claimed_checksum(const fs::path& metadata, const fs::path& checkpoint) {
  const auto claim = read_claim(metadata);
  if (!claim || claim->filename != checkpoint.filename() || claim->checksum.empty()) {
    return std::nullopt;
  }
  return claim->checksum;
}

fs::path current_file(const fs::path& checkpoint) {
  const fs::path file = followed(checkpoint);
  if (pending_is_current(file)) return pending_path(file);
  std::error_code ignored;
  return metadata_path(fs::exists(metadata_path(file), ignored) ? file : checkpoint);
}

void remove(const fs::path& checkpoint) {
  if (!is_of_another_file(checkpoint)) remove_file(metadata_path(checkpoint));
}

void remove_along(const fs::path& checkpoint, const std::function<void()>& remove_data) {
  const fs::path pending = pending_path(checkpoint);
  std::error_code ignored;
  if (!is_of_another_file(checkpoint)) fs::rename(metadata_path(checkpoint), pending, ignored);
  try {
    remove_data();
  } catch (...) {
    fs::rename(pending, metadata_path(checkpoint), ignored);
    throw;
  }
  remove_file(pending);
}

void recover(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& pending : fs::directory_iterator(folder, ignored)) {
    if (pending.extension() != kPendingSuffix) continue;
    const fs::path checkpoint = fs::path(pending).replace_extension();
    if (pending_is_current(checkpoint))
      fs::rename(pending, metadata_path(checkpoint), ignored);
    else
      fs::remove(pending, ignored);
  }
}

}  // namespace nt::sidecar
