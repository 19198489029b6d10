#pragma once

#include "nshtrainer/core/run.hpp"

namespace nt {

/// Decides after which training batches to validate.
class ValidationTiming {
 public:
  ValidationTiming(const Run& run, const RunState& state) : run_(run), state_(state) {}

  /// Throws a UsageError if `val_check_interval` cannot work with the training loader.
  void check() const;
  /// Whether this epoch is one with validation.
  bool in_this_epoch() const;
  /// Whether validation follows the batch just trained on.
  bool due() const;
  /// The batches that `val_check_interval` counts: the epoch's, or the whole run's.
  int64_t batches_counted() const;
  /// Notes that validation has just run.
  void restart_clock() { last_validation_ = run_.now(); }

 private:
  const Run& run_;
  const RunState& state_;
  Clock::time_point last_validation_;
};

}  // namespace nt
