#pragma once

#include <memory>

#include "nshtrainer/config/value.hpp"

namespace nt {

/// Copies states into one block of host memory. Faulting in new pages takes longer than filling
/// them, so the block serves one snapshot after another.
class Snapshots {
 public:
  /// A copy of a plain state that training cannot change. Tensors that shared memory still do.
  Value take(Value state);

  /// Lets the system take the block back if it runs short, unless a snapshot is still alive.
  void rest();

 private:
  class Block;
  std::shared_ptr<Block> block_;
};

}  // namespace nt
