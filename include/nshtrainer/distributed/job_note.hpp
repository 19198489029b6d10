#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "nshtrainer/config/value.hpp"
#include "nshtrainer/support/file_lock.hpp"

namespace nt {

/// One start of a batch job.
struct JobAttempt {
  std::string job_id;
  /// How often the job has been restarted, if its scheduler says.
  std::optional<int64_t> restarts;
};

/// A small file by which a restarted batch job finds the run that it had begun.
///
/// Notes are filed by job, by command line, and by the order in which a process constructs them. A
/// job that runs one command several times has a note for each run, told apart by their configs.
class NT_API JobNote {
 public:
  /// Takes over an unfinished run of an earlier attempt, if there is one. It writes nothing yet.
  JobNote(const std::filesystem::path& log_root, JobAttempt attempt, std::string run_id,
          const Value& config);

  /// The run that was taken over, or else the one given.
  const std::string& run_id() const { return run_id_; }
  /// Notes that a fit begins, and says whether it is the one that resumes the run taken over.
  /// Throws a UsageError if the hyperparameters show that run to be another's.
  bool begin(const Value& hyperparameters);
  /// Notes that there is nothing left to resume.
  void finish() const;

 private:
  std::filesystem::path path_of(size_t slot) const;
  bool lock(size_t slot);
  void take_over_run();

  std::filesystem::path folder_;
  JobAttempt attempt_;
  std::string run_id_;
  std::string config_digest_;
  std::optional<size_t> slot_;
  std::optional<FileLock> lock_;
  bool resumes_ = false;
  std::optional<std::string> expected_digest_;
  bool begun_ = false;
};

}  // namespace nt
