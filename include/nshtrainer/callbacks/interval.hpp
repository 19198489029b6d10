#pragma once

#include <functional>
#include <set>

#include "nshtrainer/core/callback.hpp"
#include "nshtrainer/core/optimizer.hpp"

namespace nt {

/// When an `IntervalCallback` fires.
struct IntervalOptions {
  /// `step` fires as batches start, by `global_step`; `epoch` as epochs start, by `current_epoch`.
  Interval unit = Interval::step;
  int64_t interval = 1;
  /// Do not fire while the counter is 0.
  bool skip_first = false;
  std::set<Stage> stages = {Stage::train, Stage::validate, Stage::test, Stage::predict};
};

/// Calls a function whenever the step or epoch is a multiple of an interval.
class NT_API IntervalCallback final : public Callback {
 public:
  IntervalCallback(std::function<void(Run&)> function, IntervalOptions options);

  void on_train_batch_start(Run& run, const Batch&, const BatchPosition&) override;
  void on_validation_batch_start(Run& run, const Batch&, const BatchPosition&) override;
  void on_test_batch_start(Run& run, const Batch&, const BatchPosition&) override;
  void on_predict_batch_start(Run& run, const Batch&, const BatchPosition&) override;
  void on_train_epoch_start(Run& run) override { fire(run, Interval::epoch); }
  void on_validation_epoch_start(Run& run) override { fire(run, Interval::epoch); }
  void on_test_epoch_start(Run& run) override { fire(run, Interval::epoch); }
  void on_predict_epoch_start(Run& run) override { fire(run, Interval::epoch); }

 private:
  void fire(Run& run, Interval unit) const;

  std::function<void(Run&)> function_;
  IntervalOptions options_;
};

}  // namespace nt
