#pragma once

#include <exception>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/file_lock.hpp"

namespace nt {

/// Keeps `run.json` in a run's folder during an entry point, for the `nshtrainer` command.
///
/// A killed process cannot say so, but the system drops its lock on `.running`, and forked workers
/// do not inherit that lock. Failing to write either file only gives a warning.
class RunRecord {
 public:
  /// Whether the run has a folder, and may write to it.
  static bool is_wanted(const RunSettings& settings);

  /// Marks the run as running.
  RunRecord(const RunState& state, Value hyperparameters);

  /// Marks the run as finished or, given an error, as interrupted or failed.
  void close(const std::exception_ptr& error = nullptr) const;

 private:
  void write(std::string_view status) const;

  const RunState& state_;
  Value hyperparameters_;
  FileLock lock_;
};

}  // namespace nt
