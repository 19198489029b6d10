#pragma once

#include "nshtrainer/core/state.hpp"

namespace nt {

/// The global random generators that a run draws from. This base covers torch's.
class NT_API Generators {
 public:
  virtual ~Generators() = default;

  /// Seeds them all.
  virtual void seed(uint64_t seed);
  /// The same for a seed of the trainer's own making, which is not recorded as the run's.
  virtual void reseed(uint64_t seed) { Generators::seed(seed); }
  /// The seed that torch's was last given, if someone chose it.
  static std::optional<uint64_t> chosen_seed();
  /// The state of the CPU's generator and of the device's.
  virtual Dict state(c10::Device device) const;
  /// Restores those that the state holds and that exist here.
  virtual void restore(const Dict& state, c10::Device device);
};

}  // namespace nt
