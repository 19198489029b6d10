#include "checkpoint/commit.hpp"

#include <algorithm>
#include <cstdio>

#include "checkpoint/sidecar.hpp"
#include "checkpoint/tree.hpp"
#include "nshtrainer/support/background.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/temporary.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

// JSON holds no objects, and a Python one must not reach another thread.
Value without_objects(Value tree) {
  return map_leaves(std::move(tree), [](const Value&) { return Value(); });
}

}  // namespace

Commit::Commit(CheckpointIO& io, std::vector<Destination> destinations,
               std::optional<CheckpointMetadata> metadata,
               std::shared_ptr<const std::string> environment)
    : io_(io),
      destinations_(std::move(destinations)),
      metadata_(std::move(metadata)),
      environment_(std::move(environment)) {
  // The working folder may change while the save is under way.
  for (auto& [path, link, prune, kept_by] : destinations_) {
    if (!path.has_filename()) throw UsageError("a checkpoint needs a file name: " + path.string());
    path = fs::absolute(path);
    if (link) link = {fs::absolute(link->path), fs::absolute(link->target)};
    for (fs::path& old : prune) old = fs::absolute(old);
  }
  if (!metadata_) return;
  const auto now = std::chrono::system_clock::now();
  if (metadata_->checkpoint_timestamp.empty()) {
    metadata_->checkpoint_timestamp = format_timestamp(now);
  }
  metadata_->unix_time = Duration(now.time_since_epoch()).count();
  metadata_->hparams = without_objects(std::move(metadata_->hparams));
  metadata_->metrics = without_objects(metadata_->metrics).as_dict();
}

void Commit::run(const Value& state) {
  clear_remains();
  for (const Destination& destination : destinations_) {
    if (metadata_) metadata_->kept_by = destination.kept_by;
    store(state, destination.path);
  }
  link_and_prune();
}

void Commit::clear_remains() const {
  for (const Destination& destination : destinations_) {
    remove_stale_temporaries(destination.path.parent_path());
    sidecar::recover(destination.path.parent_path());
  }
}

void Commit::link_and_prune() {
  for (const Destination& destination : destinations_) {
    // A plugin that keeps its files elsewhere leaves nothing to link to.
    if (!destination.link || !fs::exists(destination.link->target)) continue;
    remove_stale_temporaries(destination.link->path.parent_path());
    link_checkpoint(destination.link->target, destination.link->path);
  }
  if (!may_prune_) return;
  for (const Destination& destination : destinations_) {
    for (const fs::path& old : destination.prune) prune(old);
  }
}

bool Commit::writes(const fs::path& path) const {
  const fs::path real = in_real_folder(path);
  return std::ranges::any_of(destinations_, [&](const Destination& destination) {
    return real == in_real_folder(destination.path);
  });
}

void Commit::store(const Value& state, const fs::path& path) {
  if (written_) {
    publish(path, [&] { hard_link_or_copy(*written_, path); });
    return;
  }
  ensure_folder(path.parent_path());
  if (io_.save(state, path)) {
    checksum_ = fs::is_regular_file(path) ? sha256_of_file(path) : "";
    publish(path, [] {});
    return;
  }
  AtomicFile file(path);
  io_.write(state, [&](std::string_view bytes) { hash_and_write(bytes, file); });
  checksum_ = hash_.finish();
  publish(path, [&] { file.commit(); });
  written_ = path;
}

// Hashing takes about as long as writing, so a large piece is worth a second thread.
void Commit::hash_and_write(std::string_view bytes, AtomicFile& file) {
  constexpr size_t kLarge = size_t{1} << 20U;
  Background hasher;
  if (bytes.size() >= kLarge) {
    hasher.start([&] { hash_.update(bytes); });
  } else {
    hash_.update(bytes);
  }
  file.write(bytes);
  hasher.wait();
}

void Commit::publish(const fs::path& path, const std::function<void()>& put_in_place) {
  const fs::path pending = sidecar::pending_path(path);
  SavedCheckpoint checkpoint{path, metadata_};
  std::string json;
  if (auto& metadata = checkpoint.metadata) {
    metadata->checkpoint_path = path.filename();
    metadata->checkpoint_filename = path.filename();
    metadata->checkpoint_checksum = checksum_;
    json = sidecar::format(*metadata, environment_.get());
  }
  bool described = metadata_ && attempt([&] { write_file(pending, json); });
  // The old checksum would condemn the new file.
  if (!described) sidecar::remove(path);
  try {
    put_in_place();
  } catch (const IoError&) {
    sidecar::recover(path.parent_path());
    throw;
  }
  // Another run that shares the folder may have taken the pending file for a crash's.
  if (described && std::rename(pending.c_str(), metadata_path(path).c_str()) != 0) {
    described = attempt([&] { write_file(metadata_path(path), json); });
  }
  // Without its metadata the new file cannot be ranked, so the old ones stay.
  if (metadata_ && !described) may_prune_ = false;
  saved.push_back(std::move(checkpoint));
}

void Commit::prune(const fs::path& path) {
  const fs::path real = in_real_folder(path);
  const bool is_linked = std::ranges::any_of(destinations_, [&](const Destination& destination) {
    return destination.link && real == in_real_folder(destination.link->target);
  });
  if (is_linked || writes(path)) return;
  attempt([&] { sidecar::remove_along(path, [&] { io_.remove(path); }); });
}

// For a step whose failure loses no checkpoint, and so should not end the run.
bool Commit::attempt(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const std::runtime_error& error) {
    warnings.emplace_back(error.what());
    return false;
  }
}

}  // namespace nt
