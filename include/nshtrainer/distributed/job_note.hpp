#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A small file by which a restarted batch job finds the run that it had begun.
///
/// A note belongs to one job, one command line and one place in the order in which the process
/// constructs its notes, so the job's other steps and other trainers have their own.
class NT_API JobNote {
 public:
  /// Touches no file yet.
  JobNote(std::filesystem::path log_root, std::string job_id);

  /// The run that was noted, if any.
  std::optional<std::string> run_id() const;
  /// Notes the run, atomically.
  void write(const std::string& run_id);
  /// Forgets the run, once there is nothing left to resume.
  void remove();

 private:
  std::filesystem::path path_;
};

}  // namespace nt
