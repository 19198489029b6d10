#pragma once

#include <cstdint>

namespace nt {

/// Where a process stands among those of a run.
struct Ranks {
  int64_t global = 0;
  /// Its number on its own machine.
  int64_t local = 0;
  /// Its machine's number.
  int64_t node = 0;
  int64_t world_size = 1;
  int64_t nodes = 1;

  bool operator==(const Ranks&) const = default;
};

}  // namespace nt
