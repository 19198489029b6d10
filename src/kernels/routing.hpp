#pragma once

#include <optional>

#include "kernels/memory.hpp"
#include "nshtrainer/core/fast_paths.hpp"

namespace nt {

/// Turns the fast paths on or off for this thread, along with our CPU kernels and use of memory.
/// The kernels stay in front of LibTorch's afterwards, but pass every call straight on.
class KernelScope {
 public:
  explicit KernelScope(bool fast_paths);

 private:
  FastPathScope fast_paths_;
  std::optional<kernels::KeptMemory> memory_;
};

}  // namespace nt
