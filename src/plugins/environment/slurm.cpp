#include <unistd.h>

#include <csignal>

#include "nshtrainer/provenance/cluster.hpp"
#include "plugins/environment/job.hpp"
#include "plugins/environment/launchers.hpp"
#include "plugins/environment/requeue.hpp"
#include "plugins/environment/variables.hpp"

namespace nt::clusters {
namespace {

bool in_slurm_job() {
  const auto name = text_in("SLURM_JOB_NAME");
  return text_in("SLURM_JOB_ID") && name != "bash" && name != "interactive";
}

// A batch script has SLURM_NTASKS and SLURM_PROCID too, though only one copy of it runs.
bool is_task_of_step() {
  const auto tasks = text_in("SLURM_STEP_NUM_TASKS");
  if (!tasks) return false;
  // Nobody types the command into the other tasks of `srun --pty`.
  if (text_in("SLURM_PTY_PORT") && ::isatty(STDIN_FILENO) != 0) return false;
  if (text_in("SLURM_GTIDS") != "0") return true;
  // A job that was submitted from inside a step inherits variables that do not fit it.
  const std::string layout = text_in("SLURM_STEP_TASKS_PER_NODE").value_or("1");
  return tasks == text_in("SLURM_NTASKS") && layout.substr(0, layout.find_first_of("(,")) == "1";
}

std::vector<std::string> slurm_hosts(const char* variable) {
  return expand_slurm_hosts(text_in(variable).value_or("")).value_or(std::vector<std::string>());
}

std::vector<int> slurm_signals(const SLURMEnvironmentPlugin& options) {
  std::vector<int> signals = nshrunner_signals();
  const auto named = signal_named(options.requeue_signal.value_or(""));
  if (named && std::ranges::count(signals, *named) == 0) signals.push_back(*named);
  return signals.empty() ? std::vector{SIGUSR1} : signals;
}

}  // namespace

std::optional<Launch> srun_launch() {
  if (!in_slurm_job() || !is_task_of_step()) return std::nullopt;
  Launch launch{.launcher = "srun",
                .global = number_from("srun", "SLURM_PROCID"),
                .world_size = number_from("srun", "SLURM_STEP_NUM_TASKS", 1),
                .local = number_from("srun", "SLURM_LOCALID"),
                .node = number_from("srun", "SLURM_NODEID"),
                .nodes = number_from("srun", "SLURM_STEP_NUM_NODES", 1),
                .id = text_in("SLURM_STEP_ID")};
  launch.every_rank = launch.world_size != launch.nodes;
  if (const auto hosts = slurm_hosts("SLURM_STEP_NODELIST"); !hosts.empty()) {
    launch.host = text_in("MASTER_ADDR").value_or(hosts.front());
  }
  return launch;
}

std::optional<Job> slurm_job(const SLURMEnvironmentPlugin& options) {
  if (!in_slurm_job()) return std::nullopt;
  Job job{.scheduler = "SLURM",
          .id = text_in("SLURM_JOB_ID").value_or(""),
          .hosts = [] { return slurm_hosts("SLURM_JOB_NODELIST"); },
          .tasks = number_in("SLURM_NTASKS").value_or(1),
          .restarts = number_in("SLURM_RESTART_COUNT").value_or(0)};
  job.number = parsing::number<uint64_t>(job.id).value_or(0);
  const auto array = text_in("SLURM_ARRAY_JOB_ID");
  const auto element = text_in("SLURM_ARRAY_TASK_ID");
  // An array's own id, which one of its elements bears, would requeue all of them.
  if (array && element) job.id = *array + '_' + *element;
  if (options.auto_requeue) {
    job.requeue_signals = slurm_signals(options);
    job.requeue = [id = job.id] { run_requeue_command({"scontrol", "requeue", id}); };
  }
  return job;
}

}  // namespace nt::clusters
