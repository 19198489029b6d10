#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/core/plugin.hpp"
#include "nshtrainer/core/ranks.hpp"

namespace nt {

/// What a config asks for. Under an outside launcher, what is unset follows the launcher.
struct RankRequest {
  /// Ranks on each machine.
  std::optional<int64_t> devices;
  std::optional<int64_t> nodes;
};

/// Where the ranks meet.
struct Rendezvous {
  /// The machine of rank 0. It is a loopback address if all ranks are on one machine.
  std::string host = "127.0.0.1";
  /// Zero lets a rank 0 that launches the others pick any free port.
  int port = 0;
  /// Whether the launcher already serves a store there, as torchrun does.
  bool served = false;
  /// Keeps the keys of a restarted job apart from the earlier ones in a store that outlives it.
  std::string attempt;
};

/// Tells a process how it was started, and how to get its job back into the queue.
class NT_API ClusterEnvironment : public Plugin {
 public:
  /// The name for messages, such as `SLURM`.
  virtual std::string name() const = 0;
  /// Whether this process's launcher starts every rank; if not, this process starts its machine's.
  virtual bool launches_ranks() const = 0;
  /// This process's place; throws a UsageError if the request and the launcher disagree.
  virtual Ranks ranks(const RankRequest& request) const = 0;
  /// Where the ranks meet.
  virtual Rendezvous rendezvous(const Ranks& ranks) const = 0;

  /// The batch job's id, which it keeps when it is requeued; nothing outside a batch job.
  virtual std::optional<std::string> job_id() const { return std::nullopt; }
  /// How often the job has been restarted, if its scheduler says.
  virtual std::optional<int64_t> restart_count() const { return std::nullopt; }
  /// The signals that ask the run to save and requeue.
  virtual std::vector<int> requeue_signals() const { return {}; }
  /// Puts the job back in the queue; called on rank 0, once its checkpoint is complete.
  virtual void requeue() {}
};

}  // namespace nt
