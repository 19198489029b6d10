#include "plugins/environment/placement.hpp"

#include "nshtrainer/support/hash.hpp"
#include "plugins/environment/variables.hpp"

namespace nt::clusters {
namespace {

// A prime number of ports, below torchrun's 29500 and those that Linux hands out itself.
constexpr uint64_t kFirstPort = 15001;
constexpr uint64_t kPorts = 13999;
constexpr uint64_t kPortsBetweenJobs = 211;
constexpr int64_t kLastPort = 65535;

std::optional<std::string> named_host(const Launch& launch) {
  return launch.host ? launch.host : text_in("MASTER_ADDR");
}

int64_t count_nodes(const Launch& launch, const RankRequest& request) {
  if (launch.nodes) return *launch.nodes;
  if (!launch.every_rank) return request.nodes.value_or(1);
  const auto fill = [&](int64_t each) { return (launch.world_size + each - 1) / each; };
  if (launch.ranks_per_node) return fill(*launch.ranks_per_node);
  if (request.nodes) return *request.nodes;
  const std::string host = named_host(launch).value_or("localhost");
  if (launch.world_size == 1 || host == "localhost" || host.starts_with("127.")) return 1;
  if (request.devices) return fill(*request.devices);
  throw UsageError(concat(launch.launcher, " started ", launch.world_size,
                          " processes, but does not say on how many machines; set num_nodes"));
}

Ranks place_first_of_node(const Launch& launch, int64_t nodes, int64_t devices) {
  if (nodes > 1 && !launch.node) {
    throw UsageError(concat("num_nodes is ", nodes, ", but no launcher has started the other ",
                            "machines; use srun, torchrun or mpirun, or start the program on each ",
                            "with NODE_RANK, MASTER_ADDR and MASTER_PORT set"));
  }
  const int64_t node = launch.node.value_or(0);
  return {.global = node * devices, .node = node, .world_size = nodes * devices, .nodes = nodes};
}

Ranks place_started_rank(const Launch& launch, int64_t nodes, std::optional<int64_t> devices) {
  const int64_t each = launch.ranks_per_node.value_or((launch.world_size + nodes - 1) / nodes);
  if (devices && (*devices != each || *devices * nodes != launch.world_size)) {
    const std::string started = each * nodes == launch.world_size
                                    ? concat(each, " processes per node")
                                    : concat(launch.world_size, " processes on ", nodes, " nodes");
    throw UsageError(concat("devices is ", *devices, ", but ", launch.launcher, " started ",
                            started, "; make them agree, or leave devices unset"));
  }
  const int64_t local = launch.local.value_or(launch.global % each);
  // A launcher either fills one machine after another, or deals the ranks out in turn.
  const int64_t node = launch.global % each == local ? launch.global / each : launch.global % nodes;
  return {.global = launch.global,
          .local = local,
          .node = launch.node.value_or(node),
          .world_size = launch.world_size,
          .nodes = nodes};
}

std::string choose_host(const Launch& launch, const std::optional<Job>& job, int64_t nodes) {
  if (const auto host = named_host(launch)) return *host;
  if (job) {
    const std::vector<std::string> hosts = job->hosts();
    if (std::ssize(hosts) == nodes) return hosts.front();
  }
  throw UsageError(concat("the run spans ", nodes, " machines; set MASTER_ADDR on all of them to ",
                          "the address of the one that has rank 0"));
}

// Every rank must come to the same port without a word, so it follows from the job and the step.
// The steps of a job never share one, nor do the like steps of jobs less than kPorts apart.
int choose_port(const Launch& launch, const std::optional<Job>& job) {
  if (const auto port = launch.port ? launch.port : number_in("MASTER_PORT", 1)) {
    if (*port >= 1 && *port <= kLastPort) return static_cast<int>(*port);
    throw UsageError(concat("the port of rank 0 should be from 1 to 65535, but is ", *port));
  }
  if (!job && !launch.id) {
    throw UsageError("set MASTER_PORT for all ranks to a port that is free where rank 0 runs");
  }
  const std::string id = launch.id.value_or("0");
  const uint64_t step = parsing::number<uint64_t>(id).value_or(zip_crc32(id));
  const uint64_t offset = (job ? job->number * kPortsBetweenJobs : 0) + step;
  return static_cast<int>(kFirstPort + (offset % kPorts));
}

}  // namespace

Ranks place(const Launch& launch, const RankRequest& request) {
  const int64_t nodes = count_nodes(launch, request);
  if (request.nodes && *request.nodes != nodes) {
    throw UsageError(concat("num_nodes is ", *request.nodes, ", but ", launch.launcher,
                            " started processes on ", nodes, nodes == 1 ? " node" : " nodes"));
  }
  const Ranks ranks = launch.every_rank
                          ? place_started_rank(launch, nodes, request.devices)
                          : place_first_of_node(launch, nodes, request.devices.value_or(1));
  if (ranks.node < 0 || ranks.node >= nodes) {
    throw UsageError(
        concat("this is node ", ranks.node, ", counting from 0, but num_nodes is ", nodes));
  }
  if (ranks.global < 0 || ranks.global >= ranks.world_size) {
    throw UsageError(concat("this is rank ", ranks.global, ", counting from 0, but ",
                            launch.launcher, " gives a world size of ", ranks.world_size));
  }
  return ranks;
}

Rendezvous meeting_point(const Launch& launch, const std::optional<Job>& job, const Ranks& ranks) {
  Rendezvous point;
  if (ranks.nodes == 1 && !launch.served && (!launch.every_rank || ranks.world_size == 1)) {
    return point;
  }
  if (ranks.nodes > 1) point.host = choose_host(launch, job, ranks.nodes);
  point.port = choose_port(launch, job);
  point.served = launch.served;
  // Should two launches come to one port after all, neither reads the other's keys.
  if (launch.every_rank && launch.id) point.attempt = concat(job ? job->id : "", '.', *launch.id);
  return point;
}

}  // namespace nt::clusters
