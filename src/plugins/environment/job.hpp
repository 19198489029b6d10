#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/plugins/environment.hpp"

namespace nt::clusters {

/// The batch job that this process is in.
struct Job {
  /// `SLURM` or `LSF`.
  std::string scheduler;
  /// As the scheduler's commands take it.
  std::string id;
  /// Jobs that were submitted at about the same time have different numbers.
  uint64_t number = 0;
  /// Its machines, in order.
  std::function<std::vector<std::string>()> hosts;
  /// How many tasks it has room for.
  int64_t tasks = 1;
  /// How often it has been restarted, if its scheduler says.
  std::optional<int64_t> restarts;
  std::vector<int> requeue_signals;
  /// Empty if it must not be requeued.
  std::function<void()> requeue;
};

/// The SLURM job, if there is one that is not interactive.
std::optional<Job> slurm_job(const SLURMEnvironmentPlugin& options);
/// The LSF job, if there is one.
std::optional<Job> lsf_job();

}  // namespace nt::clusters
