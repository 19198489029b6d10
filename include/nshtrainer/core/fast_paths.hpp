#pragma once

#include <cstdint>
#include <optional>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Turns the fast paths on or off for this thread, until it is destroyed.
class NT_API FastPathScope {
 public:
  explicit FastPathScope(bool enabled);
  FastPathScope(const FastPathScope&) = delete;
  FastPathScope& operator=(const FastPathScope&) = delete;
  ~FastPathScope();

 private:
  std::optional<bool> previous_;
};

/// Whether a scope has turned the fast paths on. Those that replace the user's code need this.
NT_API bool fast_paths_on();

/// Whether a scope has turned them off. Our own components use theirs unless it has.
NT_API bool fast_paths_off();

/// Keeps torch's kernels on this thread, for work too small to repay waking the others.
class NT_API SingleThreadScope {
 public:
  /// Does nothing unless `small`.
  explicit SingleThreadScope(bool small = true);
  SingleThreadScope(const SingleThreadScope&) = delete;
  SingleThreadScope& operator=(const SingleThreadScope&) = delete;
  ~SingleThreadScope();

 private:
  int previous_ = 0;
};

}  // namespace nt
