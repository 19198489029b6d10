#pragma once

#include "helpers.hpp"
#include "nshtrainer/plugins/environment.hpp"
#include "variables.hpp"

namespace nt::test {

template <class Config>
std::shared_ptr<ClusterEnvironment> named(const Config& config) {
  return std::dynamic_pointer_cast<ClusterEnvironment>(PluginConfig(config)->create_plugin({}));
}

/// What the script of a batch job with three tasks on each of two nodes sees.
inline Variables sbatch() {
  return {{"SLURM_JOB_ID", "4242"}, {"SLURM_JOB_NAME", "train"},
          {"SLURM_NTASKS", "6"},    {"SLURM_JOB_NUM_NODES", "2"},
          {"SLURM_PROCID", "0"},    {"SLURM_LOCALID", "0"},
          {"SLURM_NODEID", "0"},    {"SLURM_JOB_NODELIST", "gpu[08-09]"}};
}

/// What srun adds for a task, when `each` of them run on each node.
inline Variables srun(int task, int each, int nodes) {
  return {{"SLURM_STEP_ID", "0"},
          {"SLURM_STEP_NUM_TASKS", std::to_string(each * nodes)},
          {"SLURM_STEP_NUM_NODES", std::to_string(nodes)},
          {"SLURM_STEP_NODELIST", nodes == 1 ? "gpu09" : "gpu[08-09]"},
          {"SLURM_PROCID", std::to_string(task)},
          {"SLURM_LOCALID", std::to_string(task % each)},
          {"SLURM_NODEID", std::to_string(task / each)}};
}

}  // namespace nt::test
