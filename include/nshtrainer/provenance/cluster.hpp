#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// The SLURM job.
struct NT_API EnvironmentSLURMInformationConfig {
  std::optional<std::string> hostname;
  std::optional<std::vector<std::string>> hostnames;
  std::optional<std::string> job_id;
  std::optional<std::string> raw_job_id;
  std::optional<std::string> array_job_id;
  std::optional<std::string> array_task_id;
  std::optional<int64_t> num_tasks;
  std::optional<int64_t> num_nodes;
  std::optional<std::variant<int64_t, std::string>> node;
  std::optional<int64_t> global_rank;
  std::optional<int64_t> local_rank;

  static void describe(Fields<EnvironmentSLURMInformationConfig>& f);
};

/// The LSF job.
struct NT_API EnvironmentLSFInformationConfig {
  std::optional<std::string> hostname;
  std::optional<std::vector<std::string>> hostnames;
  std::optional<std::string> job_id;
  std::optional<std::string> array_job_id;
  std::optional<std::string> array_task_id;
  std::optional<int64_t> num_tasks;
  std::optional<int64_t> num_nodes;
  std::optional<std::variant<int64_t, std::string>> node;
  std::optional<int64_t> global_rank;
  std::optional<int64_t> local_rank;

  static void describe(Fields<EnvironmentLSFInformationConfig>& f);
};

/// Describes the SLURM job that this process is a task of, if any.
NT_API std::optional<EnvironmentSLURMInformationConfig> capture_slurm();

/// Describes the LSF job that this process belongs to, if any.
NT_API std::optional<EnvironmentLSFInformationConfig> capture_lsf();

/// The hosts in a SLURM list such as `gpu[01-03,07],login`, or nothing if it is malformed.
NT_API std::optional<std::vector<std::string>> expand_slurm_hosts(std::string_view list);

}  // namespace nt
