#include "nshtrainer/provenance/cluster.hpp"

#include <algorithm>
#include <unordered_set>

#include "nshtrainer/provenance/machine.hpp"
#include "provenance/parsing.hpp"

namespace nt {
namespace {

using Hosts = std::vector<std::string>;

constexpr int64_t kMostHosts = int64_t{1} << 18U;
constexpr size_t kLongestHostName = 255;

std::optional<int64_t> integer_variable(const char* name) {
  return parsing::number(parsing::variable(name));
}

// Expands what stands in brackets, such as `01-03,07`.
std::optional<Hosts> expand_ranges(std::string_view ranges) {
  Hosts numbers;
  for (const std::string& range : parsing::split(ranges, ',')) {
    const size_t dash = range.find('-');
    const std::string low = range.substr(0, dash);
    const auto first = parsing::number<uint32_t>(low);
    const auto last =
        dash == std::string::npos ? first : parsing::number<uint32_t>(range.substr(dash + 1));
    if (!first || !last || *last < *first || low.size() > kLongestHostName) return std::nullopt;
    if (numbers.size() + (*last - *first) > kMostHosts) return std::nullopt;
    for (int64_t number = *first; number <= *last; ++number) {
      const std::string digits = std::to_string(number);
      numbers.push_back(std::string(low.size() - std::min(low.size(), digits.size()), '0') +
                        digits);
    }
  }
  return numbers;
}

// Consumes one pattern, such as `rack[1-2]n[1-4]`, up to a comma outside brackets.
std::optional<Hosts> expand_next_pattern(std::string_view& list) {
  Hosts names{""};
  while (!list.empty() && list.front() != ',') {
    const bool bracketed = list.front() == '[';
    const size_t end = bracketed ? list.find(']') : std::min(list.find_first_of("[,"), list.size());
    if (end == std::string_view::npos) return std::nullopt;
    const auto endings = bracketed ? expand_ranges(list.substr(1, end - 1))
                                   : Hosts{std::string(list.substr(0, end))};
    if (!endings || endings->empty() || names.size() * endings->size() > kMostHosts) {
      return std::nullopt;
    }
    Hosts longer;
    for (const std::string& name : names) {
      for (const std::string& ending : *endings) {
        if (longer.emplace_back(name + ending).size() > kLongestHostName) return std::nullopt;
      }
    }
    names = std::move(longer);
    list.remove_prefix(bracketed ? end + 1 : end);
  }
  return names;
}

}  // namespace

std::optional<Hosts> expand_slurm_hosts(std::string_view list) {
  Hosts hosts;
  while (!list.empty()) {
    if (list.front() == ',') {
      list.remove_prefix(1);
      continue;
    }
    const auto names = expand_next_pattern(list);
    if (!names || hosts.size() + names->size() > kMostHosts) return std::nullopt;
    hosts.insert(hosts.end(), names->begin(), names->end());
  }
  return hosts;
}

std::optional<EnvironmentSLURMInformationConfig> capture_slurm() {
  EnvironmentSLURMInformationConfig job{
      .hostname = host_name(),
      .job_id = parsing::variable("SLURM_JOB_ID"),
      .raw_job_id = parsing::variable("SLURM_JOB_ID"),
      .array_job_id = parsing::variable("SLURM_ARRAY_JOB_ID"),
      .array_task_id = parsing::variable("SLURM_ARRAY_TASK_ID"),
      .num_tasks = integer_variable("SLURM_NTASKS"),
      .num_nodes = integer_variable("SLURM_JOB_NUM_NODES"),
      .node = integer_variable("SLURM_NODEID"),
      .global_rank = integer_variable("SLURM_PROCID"),
      .local_rank = integer_variable("SLURM_LOCALID"),
  };
  const auto job_name = parsing::variable("SLURM_JOB_NAME");
  if (job_name == "bash" || job_name == "interactive") return std::nullopt;
  if (!job.job_id || !job.num_tasks || !job.num_nodes || !job.global_rank || !job.local_rank) {
    return std::nullopt;
  }
  if (job.array_job_id && job.array_task_id) {
    job.job_id = *job.array_job_id + '_' + *job.array_task_id;
  }
  if (const auto list = parsing::variable("SLURM_JOB_NODELIST")) {
    job.hostnames = expand_slurm_hosts(*list);
  }
  return job;
}

std::optional<EnvironmentLSFInformationConfig> capture_lsf() {
  EnvironmentLSFInformationConfig job{
      .hostname = host_name(),
      .hostnames = parsing::split(parsing::variable("LSB_HOSTS").value_or(""), ' '),
      .job_id = parsing::variable("LSB_JOBID"),
      .array_job_id = parsing::variable("LSB_JOBINDEX"),
      .array_task_id = parsing::variable("LSB_JOBINDEX"),
      .num_tasks = integer_variable("LSB_DJOB_NUMPROC").value_or(1),
      .global_rank = integer_variable("PMI_RANK").value_or(0),
      .local_rank = integer_variable("LSB_RANK").value_or(0),
  };
  if (!job.job_id) return std::nullopt;
  // LSF lists a host once for each of its slots.
  std::unordered_set<std::string> distinct;
  for (const std::string& host : *job.hostnames) {
    if (distinct.insert(host).second && host == job.hostname) job.node = std::ssize(distinct) - 1;
  }
  job.num_nodes = std::ssize(distinct);
  return job;
}

}  // namespace nt
