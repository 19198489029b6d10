#pragma once

#include <optional>
#include <string>

#include "nshtrainer/core/callback.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// Shows progress, rate, time left and metrics. It redraws one line by the clock on a terminal or
/// in a notebook, and otherwise writes a plain line now and then.
class NT_API ProgressBar final : public Callback {
 public:
  /// It redraws at most every `refresh_rate` batches, and 0 hides it. With `leave`, even epochs
  /// that pass in a blink each keep their line.
  explicit ProgressBar(int64_t refresh_rate = 1, bool leave = false);

  Role role() const override { return Role::monitor; }

  void on_train_start(Run& run) override;
  void on_train_epoch_start(Run& run) override;
  void on_train_batch_end(Run& run, const StepOutput&, const Batch&, const BatchPosition&) override;
  void on_train_epoch_end(Run& run) override;
  void on_train_end(Run& run) override;
  void on_validation_start(Run& run) override { start_evaluation(run); }
  void on_test_start(Run& run) override { start_evaluation(run); }
  void on_predict_start(Run& run) override { start_evaluation(run); }
  void on_validation_batch_end(Run& run, const StepOutput&, const Batch&,
                               const BatchPosition&) override;
  void on_test_batch_end(Run& run, const StepOutput&, const Batch&, const BatchPosition&) override;
  void on_predict_batch_end(Run& run, const StepOutput&, const Batch&,
                            const BatchPosition&) override;
  void on_validation_end(Run& run) override;
  void teardown(Run&, Entry) override;
  void on_exception(Run& run, const std::exception_ptr&) override;

 private:
  struct Task {
    std::string label;
    std::optional<int64_t> total;
    int64_t first = 0;
    int64_t done = 0;
    Clock::time_point started = Clock::now();
    Duration paused{};
    size_t bar_width = 30;
  };

  void start_evaluation(Run& run);
  void advance(Run& run, Task& task);
  void draw(Run& run, Task& task);
  void print_summary();
  static std::string describe(Run& run, Task& task, std::optional<size_t> width);

  int64_t refresh_rate_;
  bool leave_;
  Task training_;
  Task evaluation_;
  bool redraws_ = false;
  Clock::time_point last_drawn_ = Clock::now();
  std::optional<Clock::time_point> last_summary_;
  std::string withheld_summary_;
};

}  // namespace nt
