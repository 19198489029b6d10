#pragma once

#include <vector>

#include "nshtrainer/core/metric_value.hpp"

namespace nt {

/// Warns of the first loss that is not finite, without making the loop wait for a device.
class LossWatch {
 public:
  /// Notes the loss of a step, counted from 1.
  void add(const at::Tensor& loss, int64_t step);
  /// Looks at every loss noted so far.
  void check();

 private:
  std::vector<std::pair<int64_t, MetricValue>> unchecked_;
  bool warned_ = false;
};

}  // namespace nt
