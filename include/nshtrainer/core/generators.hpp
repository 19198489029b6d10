#pragma once

#include "nshtrainer/core/state.hpp"

namespace nt {

/// The global random generators that a run draws from. This base covers torch's.
class NT_API Generators {
 public:
  virtual ~Generators() = default;

  /// Seeds them all.
  virtual void seed(uint64_t seed);
  /// The state of the CPU's generator and of the device's.
  virtual Dict state(c10::Device device) const;
  /// Restores those that the state holds and that exist here.
  virtual void restore(const Dict& state, c10::Device device);
};

}  // namespace nt
