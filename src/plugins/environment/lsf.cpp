#include <unordered_set>

#include "nshtrainer/provenance/machine.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "plugins/environment/job.hpp"
#include "plugins/environment/launchers.hpp"
#include "plugins/environment/requeue.hpp"
#include "plugins/environment/variables.hpp"

namespace nt::clusters {
namespace {

// A host for each slot. LSF leaves LSB_HOSTS out when the list is long.
std::vector<std::string> lsf_slots() {
  const auto file = text_in("LSB_DJOB_RANKFILE");
  if (file && std::filesystem::exists(*file)) return parsing::split(read_file(*file), '\n');
  return parsing::split(text_in("LSB_HOSTS").value_or(""), ' ');
}

std::vector<std::string> distinct_hosts(std::vector<std::string> slots) {
  std::unordered_set<std::string> seen;
  std::erase_if(slots, [&](const std::string& host) { return !seen.insert(host).second; });
  return slots;
}

// Where jsrun is used, the first slot is on a launch node, which runs only the job's script.
std::vector<std::string> compute_hosts() {
  std::vector<std::string> slots = lsf_slots();
  if (slots.size() > 1) slots.erase(slots.begin());
  return distinct_hosts(std::move(slots));
}

void requeue_lsf_job(const std::string& id) {
  const std::filesystem::path programs = text_in("LSF_BINDIR").value_or("");
  const std::vector<std::string> command{programs / "brequeue", id};
  // nshrunner's job script runs what it finds in this folder, once the training has exited.
  if (const auto folder = text_in("NSHRUNNER_LSF_EXIT_SCRIPT_DIR")) {
    try {
      const std::filesystem::path existing = std::filesystem::canonical(*folder);
      write_requeue_script(existing / safe_file_name("requeue_" + id + ".sh"), command);
      return;
    } catch (const std::runtime_error& error) {
      warn(concat("cannot leave an exit script, so requeueing at once: ", error.what()));
    }
  }
  run_requeue_command(command);
}

}  // namespace

std::optional<Launch> jsrun_launch() {
  if (!text_in("JSM_NAMESPACE_SIZE")) return std::nullopt;
  Launch launch{.launcher = "jsrun",
                .global = number_from("jsrun", "JSM_NAMESPACE_RANK"),
                .world_size = number_from("jsrun", "JSM_NAMESPACE_SIZE", 1),
                .local = number_from("jsrun", "JSM_NAMESPACE_LOCAL_RANK"),
                .ranks_per_node = number_in("JSM_NAMESPACE_LOCAL_SIZE", 1),
                .id = text_in("PMIX_NAMESPACE")};
  const std::vector<std::string> hosts = compute_hosts();
  // A step on only some of the job's hosts does not say which.
  if (hosts.empty() ||
      (launch.ranks_per_node && *launch.ranks_per_node * std::ssize(hosts) != launch.world_size)) {
    return launch;
  }
  launch.nodes = std::ssize(hosts);
  launch.host = text_in("MASTER_ADDR").value_or(hosts.front());
  const auto here = std::ranges::find(hosts, host_name());
  if (here != hosts.end()) launch.node = here - hosts.begin();
  return launch;
}

std::optional<Job> lsf_job() {
  const auto number = text_in("LSB_JOBID");
  if (!number) return std::nullopt;
  // The elements of an array share its number. The index is zero outside an array.
  const int64_t index = number_in("LSB_JOBINDEX").value_or(0);
  const std::string id = index > 0 ? concat(*number, '[', index, ']') : *number;
  return Job{.scheduler = "LSF",
             .id = id,
             .number = parsing::number<uint64_t>(number).value_or(0) + (1009 * index),
             .hosts = [] { return distinct_hosts(lsf_slots()); },
             .requeue_signals = nshrunner_signals(),
             .requeue = [id] { requeue_lsf_job(id); }};
}

}  // namespace nt::clusters
