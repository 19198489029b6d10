#pragma once

#include <optional>
#include <string>
#include <vector>

#include "distributed/descriptor.hpp"
#include "distributed/lifeline.hpp"
#include "nshtrainer/core/cluster.hpp"

namespace nt {

/// A rank that this process has started. Until it calls `untether`, it dies with this process.
class ChildRank {
 public:
  /// Runs `command`, or if that is empty the command that started this process.
  static ChildRank spawn(const std::vector<std::string>& command, const Ranks& place,
                         const Rendezvous& rendezvous, std::optional<int> threads);
  /// Copies this process; gives nothing in the copy.
  static std::optional<ChildRank> fork(int64_t rank);
  /// For a rank that has a watchdog by now, and will end in its own time if its parent dies.
  static void untether();

  ChildRank(ChildRank&&) = default;
  ChildRank& operator=(ChildRank&&) = delete;
  /// Kills the process if it is still running.
  ~ChildRank() { kill(); }

  int64_t rank() const { return rank_; }
  /// False once `reap` or `kill` has seen the process end.
  bool running() const { return static_cast<bool>(tether_); }
  /// How the process has ended, once.
  std::optional<RankNotice> reap();
  /// Ends the process now, and waits for that.
  void kill();

 private:
  ChildRank(int64_t rank, pid_t process, Descriptor tether);

  int64_t rank_;
  pid_t process_;
  pid_t parent_;
  Descriptor tether_;
};

/// The threads that each rank of this machine should use; nothing if the user has chosen.
std::optional<int> threads_per_rank(const Ranks& ranks, bool launched_from_outside);

}  // namespace nt
