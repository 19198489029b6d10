#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "nshtrainer/core/cluster.hpp"

namespace nt {

/// What a launcher has told this process. The config's request fills in what is unset.
struct Launch {
  /// The name for messages, such as `srun`.
  std::string launcher;
  /// False if it started one process on each machine, which then starts that machine's other ranks.
  bool every_rank = true;

  /// This process's rank and the number of ranks, if `every_rank`.
  int64_t global = 0;
  int64_t world_size = 1;
  std::optional<int64_t> local;
  std::optional<int64_t> ranks_per_node;
  std::optional<int64_t> node;
  std::optional<int64_t> nodes;

  /// The machine of rank 0, and a free port on it.
  std::optional<std::string> host;
  std::optional<int64_t> port;
  /// Whether the launcher serves a store on that port.
  bool served = false;
  /// Tells this launch from the others in its job or on its machine, and is the same on all ranks.
  std::optional<std::string> id;
};

/// The environment of a launcher of your own. `describe` is called whenever an answer is needed.
NT_API std::shared_ptr<ClusterEnvironment> cluster_of(std::function<Launch()> describe);

}  // namespace nt
