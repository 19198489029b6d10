#pragma once

#include "nshtrainer/callbacks/checkpoint/base.hpp"

namespace nt {

/// Judges the run after each validation or, if there is none, each epoch.
class NT_API BestCheckpointCallback final : public CheckpointBase {
 public:
  BestCheckpointCallback(CheckpointOptions options, MetricConfig metric);

  /// The metric that it ranks by.
  const MetricConfig& metric() const { return metric_; }

  void on_validation_end(Run& run) override;
  void on_train_epoch_end(Run& run) override;

 private:
  void judge(Run& run);

  MetricConfig metric_;
  bool awaits_epoch_end_ = false;
  bool warned_ = false;
};

/// Saves after each validation and epoch, at the end of a fit, and when a signal stops it.
class NT_API LastCheckpointCallback final : public CheckpointBase {
 public:
  /// With `interval`, it also saves whenever that much time has passed.
  explicit LastCheckpointCallback(CheckpointOptions options,
                                  std::optional<Duration> interval = std::nullopt)
      : CheckpointBase(std::move(options)), interval_(interval) {}

  void on_train_start(Run& run) override;
  void on_train_batch_end(Run& run, const StepOutput&, const Batch&, const BatchPosition&) override;
  void on_validation_end(Run& run) override;
  void on_train_epoch_end(Run& run) override { save(run); }
  void teardown(Run& run, Entry entry) override;
  void on_exception(Run& run, const std::exception_ptr& error) override;

 private:
  void save(Run& run);

  std::optional<Duration> interval_;
  Clock::time_point saved_at_ = Clock::now();
  int64_t saved_changes_ = -1;
};

/// Saves a checkpoint under a name with the time in it when an entry point fails.
class NT_API OnExceptionCheckpointCallback final : public Callback {
 public:
  OnExceptionCheckpointCallback(std::filesystem::path folder, std::string stem)
      : folder_(std::move(folder)), stem_(std::move(stem)) {}

  Role role() const override { return Role::checkpoint; }
  void on_exception(Run& run, const std::exception_ptr&) override;

 private:
  std::filesystem::path folder_;
  std::string stem_;
};

}  // namespace nt
