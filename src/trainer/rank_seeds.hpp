#pragma once

#include "nshtrainer/core/generators.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt {

/// Gives the ranks one seed for splits and sampler order, and each its own stream for steps.
/// Generators that the user has seeded are left alone.
class RankSeeds {
 public:
  RankSeeds(RunState& state, Generators& generators) : state_(state), generators_(generators) {}

  /// Takes rank 0's seed, and moves the other ranks' streams away from its.
  void agree(std::optional<int64_t> configured);
  /// Runs an action that must draw the same numbers on every rank, and others at each offset.
  void with_shared_draws(const std::function<void()>& action, int64_t offset = 0) const;

  /// The seed that decides the order of shuffled data. A resumed run takes the saved one.
  uint64_t order = 0;

 private:
  RunState& state_;
  Generators& generators_;
  std::optional<uint64_t> shared_;
};

}  // namespace nt
