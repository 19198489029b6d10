#include "nshtrainer/distributed/job_note.hpp"

#include <algorithm>
#include <atomic>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Not as JSON, which cannot hold the objects that a Python config may have.
void hash_tree(Sha256& hash, const Value& tree) {
  hash.update(concat(tree.is_string() ? tree.as_string() : tree.summary(), '\0'));
  if (tree.is_sequence()) {
    for (const Value& item : tree.as_list()) hash_tree(hash, item);
  } else if (tree.is_dict()) {
    for (const auto& [key, value] : tree.as_dict()) hash_tree(hash, List{key, value});
  }
}

std::string short_digest(const Value& tree) {
  Sha256 hash;
  hash_tree(hash, tree);
  return hash.finish().substr(0, 16);
}

std::string next_folder_name(const std::string& job_id) {
  static std::atomic<int64_t> notes = 0;
  const List key = {job_id, notes++, read_file("/proc/self/cmdline")};
  return concat(safe_file_name(job_id.substr(0, 64)), '-', short_digest(key));
}

// Null for a run that has finished.
Value read_note(const std::filesystem::path& path) {
  const std::string text = std::filesystem::exists(path) ? read_file(path) : "";
  return text.empty() ? Value() : parse_json(text, path.string());
}

}  // namespace

JobNote::JobNote(const std::filesystem::path& log_root, JobAttempt attempt, std::string run_id,
                 const Value& config)
    : folder_(std::filesystem::absolute(log_root / ".jobs" / next_folder_name(attempt.job_id))),
      attempt_(std::move(attempt)),
      run_id_(std::move(run_id)),
      config_digest_(short_digest(config)) {
  take_over_run();
}

std::filesystem::path JobNote::path_of(size_t slot) const { return folder_ / concat(slot); }

bool JobNote::lock(size_t slot) {
  lock_.emplace(path_of(slot) += ".lock");
  if (lock_->outcome() == FileLock::Outcome::held_elsewhere) lock_.reset();
  return lock_.has_value();
}

void JobNote::take_over_run() {
  std::vector<std::pair<size_t, Value>> notes;
  while (std::filesystem::exists(path_of(notes.size()) += ".lock")) {
    notes.emplace_back(notes.size(), read_note(path_of(notes.size())));
  }
  // A job's only run is not held to its settings, which may have a date or a core count in them.
  const bool several = notes.size() > 1;
  std::erase_if(notes, [&](const auto& entry) {
    const Value& note = entry.second;
    return note.is_null() || (attempt_.restarts && note.at("restarts") == *attempt_.restarts) ||
           (several && note.at("config") != config_digest_);
  });
  std::ranges::stable_partition(
      notes, [&](const auto& entry) { return entry.second.at("run") == run_id_; });
  for (const auto& [slot, note] : notes) {
    if (!lock(slot)) continue;
    slot_ = slot;
    resumes_ = true;
    run_id_ = note.at("run").as_string();
    if (several) expected_digest_ = note.at("hyperparameters").as_string();
    return;
  }
}

bool JobNote::begin(const Value& hyperparameters) {
  if (begun_) return false;
  const std::string digest = short_digest(hyperparameters);
  if (expected_digest_.value_or(digest) != digest) {
    throw UsageError(concat("job ", printable(attempt_.job_id), " was to resume run ",
                            in_quotes(run_id_), ", but that had other hyperparameters; give the ",
                            "job's runs different command lines or names, to tell them apart"));
  }
  ensure_folder(folder_);
  for (size_t slot = 0; !slot_; ++slot) {
    // Looked at again under the lock, since another run may have come and gone meanwhile.
    const auto is_free = [&] { return !std::filesystem::exists(path_of(slot)); };
    if (is_free() && lock(slot) && is_free()) slot_ = slot;
  }
  write_file(path_of(*slot_), format_json(Dict{{"run", run_id_},
                                               {"restarts", to_value(attempt_.restarts)},
                                               {"config", config_digest_},
                                               {"hyperparameters", digest}}));
  begun_ = true;
  return resumes_;
}

// The empty file still shows that the job has had another run.
void JobNote::finish() const {
  std::error_code ignored;
  if (begun_) std::filesystem::resize_file(path_of(*slot_), 0, ignored);
}

}  // namespace nt
