#include "checkpoint/sidecar.hpp"

#include <limits>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/links.hpp"

namespace nt::sidecar {
namespace {

namespace fs = std::filesystem;

// No line break is within a JSON string, and only the outermost keys have this indent.
constexpr std::string_view kEnvironmentKey = ",\n    \"environment\": ";
constexpr std::string_view kKeyAfterEnvironment = ",\n    \"hparams\": ";

struct Claim {
  std::string filename;
  std::string checksum;
};

// Reads only two keys, so that metadata from any version verifies its checkpoint.
std::optional<Claim> read_claim(const fs::path& metadata) {
  try {
    const Value tree = read_head(metadata);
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

std::string format_environment(const EnvironmentConfig& environment) {
  Dict wrapped;
  wrapped["environment"] = to_value(environment);
  std::string text = format_json(std::move(wrapped));
  text.front() = ',';
  text.resize(text.rfind('\n'));
  return text;
}

std::string format(const CheckpointMetadata& metadata, const std::string* environment) {
  std::string text = to_json(metadata) + '\n';
  if (environment == nullptr) return text;
  const size_t start = text.find(kEnvironmentKey);
  return text.replace(start, text.find(kKeyAfterEnvironment) - start, *environment);
}

Value read_head(const fs::path& metadata) {
  std::error_code unknown;
  if (fs::file_size(metadata, unknown) > kMaxConfigBytes) return read_json_file(metadata);
  const std::string text = read_file(metadata);
  const size_t end = text.find(kEnvironmentKey);
  // Another writer may have put the keys in another order.
  if (end != std::string::npos && text.find("\n    \"metrics\": ") < end &&
      text.starts_with("{\n    \"checkpoint_path\": ")) {
    return parse_json(text.substr(0, end) + '}', metadata.string());
  }
  return parse_json(text, metadata.string());
}

CheckpointMetadata decode(const Value& tree, const fs::path& source) {
  using Limits = std::numeric_limits<double>;
  auto metadata = from_value<CheckpointMetadata>(tree, source.string());
  for (const auto& [key, value] : Dict(metadata.metrics)) {
    if (value == "Infinity") metadata.metrics[key] = Limits::infinity();
    if (value == "-Infinity") metadata.metrics[key] = -Limits::infinity();
    // nshtrainer 1.5 wrote null.
    if (value == "NaN" || value.is_null()) metadata.metrics[key] = Limits::quiet_NaN();
  }
  return metadata;
}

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
