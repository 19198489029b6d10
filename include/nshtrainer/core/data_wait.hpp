#pragma once

#include "nshtrainer/support/duration.hpp"

namespace nt {

/// The time that loops on this thread have spent in their loaders.
NT_API Duration time_waiting_for_data();

/// Counts its own lifetime as time spent in a loader.
class NT_API DataWait {
 public:
  DataWait() = default;
  DataWait(const DataWait&) = delete;
  DataWait& operator=(const DataWait&) = delete;
  ~DataWait();

 private:
  Clock::time_point started_ = Clock::now();
};

}  // namespace nt
