#pragma once

#include <functional>
#include <string>

#include "nshtrainer/core/strategy.hpp"
#include "nshtrainer/distributed/world.hpp"

namespace nt {

/// The groups of all ranks for the device's tensors and for the CPU's, which may be one group.
struct ProcessGroups;

/// The parts of running on several ranks that depend on the language of the program. This base is
/// for C++.
class NT_API FrontEnd {
 public:
  virtual ~FrontEnd() = default;

  /// Whether a config that names no devices gets every GPU, and not just the first.
  virtual bool prefers_all_devices() const { return false; }
  /// The way to start ranks when the strategy asks for `wanted`.
  virtual StartMethod start_method(StartMethod wanted) const;
  /// Learns the run's id and this process's place: before components are built, and after a fork.
  virtual void identify(const std::string&, const Ranks&) {}

  /// Starts the other ranks.
  virtual void start_ranks(World& world, StartMethod method);
  /// Connects the ranks.
  virtual ProcessGroups create_groups(World& world, c10::Device device, Duration timeout);
  /// Forgets the groups of a world that has ended.
  virtual void release_groups() {}
  /// Runs an action that waits for other ranks.
  virtual void block(const std::function<void()>& action) { action(); }
  /// Ends a forked rank, which must not go back into the program.
  [[noreturn]] virtual void end_process(int status);
};

}  // namespace nt
