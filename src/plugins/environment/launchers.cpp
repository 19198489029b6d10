#include "plugins/environment/launchers.hpp"

#include <sys/socket.h>

#include "plugins/environment/variables.hpp"

namespace nt::clusters {
namespace {

Launch from_torch_variables(const std::string& launcher) {
  return {.launcher = launcher,
          .global = number_from(launcher, "RANK"),
          .world_size = number_from(launcher, "WORLD_SIZE", 1),
          .local = number_from(launcher, "LOCAL_RANK"),
          .ranks_per_node = number_in("LOCAL_WORLD_SIZE", 1),
          .node = number_in("NODE_RANK")};
}

// MPICH gives a launch no name, but one proxy process makes the PMI sockets of a machine's ranks.
std::optional<std::string> pmi_proxy() {
  ucred peer{};
  socklen_t size = sizeof peer;
  const auto socket = static_cast<int>(number_in("PMI_FD").value_or(-1));
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return std::to_string(peer.pid);
}

Launch from_pmi_variables() {
  const bool hydra = text_in("MPI_LOCALRANKID").has_value();
  Launch launch{.launcher = "mpiexec",
                .global = number_from("mpiexec", "PMI_RANK"),
                .world_size = number_from("mpiexec", "PMI_SIZE", 1),
                .local = number_in(hydra ? "MPI_LOCALRANKID" : "PMI_LOCAL_RANK"),
                .ranks_per_node = number_in(hydra ? "MPI_LOCALNRANKS" : "PMI_LOCAL_SIZE", 1),
                .id = text_in("PMI_JOBID")};
  if (!launch.id && launch.ranks_per_node == launch.world_size) launch.id = pmi_proxy();
  return launch;
}

}  // namespace

std::optional<Launch> own_launch() {
  if (text_in("NSHTRAINER_LAUNCHED") != "1") return std::nullopt;
  return from_torch_variables("nshtrainer");
}

std::optional<Launch> torchrun_launch() {
  if (!parsing::variable("TORCHELASTIC_RUN_ID")) return std::nullopt;
  Launch launch = from_torch_variables("torchrun");
  launch.node = number_in("GROUP_RANK");
  launch.nodes = number_in("GROUP_WORLD_SIZE", 1);
  launch.served = text_in("TORCHELASTIC_USE_AGENT_STORE") == "True";
  // The agent's store outlives the workers that it restarts.
  launch.id = text_in("TORCHELASTIC_RESTART_COUNT");
  return launch;
}

std::optional<Launch> plain_launch() {
  if (!text_in("RANK") || !text_in("LOCAL_RANK") || !text_in("WORLD_SIZE")) return std::nullopt;
  return from_torch_variables("the launcher");
}

std::optional<Launch> mpi_launch() {
  if (!text_in("OMPI_COMM_WORLD_SIZE")) {
    return text_in("PMI_SIZE") ? std::optional(from_pmi_variables()) : std::nullopt;
  }
  return Launch{.launcher = "mpirun",
                .global = number_from("mpirun", "OMPI_COMM_WORLD_RANK"),
                .world_size = number_from("mpirun", "OMPI_COMM_WORLD_SIZE", 1),
                .local = number_in("OMPI_COMM_WORLD_LOCAL_RANK"),
                .ranks_per_node = number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 1),
                .id = text_in("PMIX_NAMESPACE")};
}

std::optional<Launch> kubeflow_launch() {
  if (!text_in("RANK") || !text_in("WORLD_SIZE") || !text_in("MASTER_ADDR")) return std::nullopt;
  // Newer operators multiply WORLD_SIZE by the processes of a pod, and count pods in PET_NNODES.
  const auto pods = number_in(text_in("PET_NNODES") ? "PET_NNODES" : "WORLD_SIZE", 1);
  return Launch{
      .launcher = "Kubeflow", .every_rank = false, .node = number_in("RANK"), .nodes = pods};
}

std::optional<Launch> any_launch() {
  if (auto launch = torchrun_launch()) return launch;
  if (auto launch = jsrun_launch()) return launch;
  // mpirun starts its daemons with srun, and srun can itself set PMI's variables.
  if (text_in("OMPI_COMM_WORLD_SIZE") || text_in("MPI_LOCALRANKID")) return mpi_launch();
  auto step = srun_launch();
  if (step && step->every_rank) return step;
  if (auto launch = plain_launch()) return launch;
  if (step) return step;
  if (auto launch = mpi_launch()) return launch;
  return text_in("KUBERNETES_SERVICE_HOST") ? kubeflow_launch() : std::nullopt;
}

Launch manual_launch() {
  return {.launcher = "default", .every_rank = false, .node = number_in("NODE_RANK")};
}

}  // namespace nt::clusters
