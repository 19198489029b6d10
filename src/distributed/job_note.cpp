#include "nshtrainer/distributed/job_note.hpp"

#include <atomic>

#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::string next_note_name(std::string job_id) {
  static std::atomic<int64_t> notes = 0;
  Sha256 hash;
  hash.update(concat(job_id, '\0', notes++, '\0', read_file("/proc/self/cmdline")));
  job_id.resize(std::min<size_t>(job_id.size(), 64));
  return concat(".job-", safe_file_name(job_id), '-', hash.finish().substr(0, 16));
}

}  // namespace

JobNote::JobNote(std::filesystem::path log_root, std::string job_id) : path_(std::move(log_root)) {
  path_ = std::filesystem::absolute(path_ / next_note_name(std::move(job_id)));
}

std::optional<std::string> JobNote::run_id() const {
  if (!std::filesystem::exists(path_)) return std::nullopt;
  std::string id = read_file(path_);
  return id.empty() ? std::nullopt : std::optional(std::move(id));
}

void JobNote::write(const std::string& run_id) { write_file(path_, run_id); }

void JobNote::remove() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace nt
