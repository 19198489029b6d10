#pragma once

#include <thread>

#include "nshtrainer/core/collectives.hpp"

namespace nt {

/// Until it is destroyed, batch norm in training mode takes its statistics over all ranks. A
/// layer's `forward` cannot be overridden in C++, so this works on the operator that layers call.
class NT_API SyncBatchNormScope {
 public:
  explicit SyncBatchNormScope(Collectives& peers);
  SyncBatchNormScope(const SyncBatchNormScope&) = delete;
  SyncBatchNormScope& operator=(const SyncBatchNormScope&) = delete;
  ~SyncBatchNormScope();

  /// The scope that this thread has opened, or whose backward pass it runs; or null.
  static SyncBatchNormScope* active();

  Collectives& peers;
  /// How much this rank's gradients count beside the others' in the backward pass under way.
  double gradient_scale = 1;

 private:
  std::thread::id thread_ = std::this_thread::get_id();
  SyncBatchNormScope* outer_;
};

}  // namespace nt
