#pragma once

#include <string>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Logs the epochs trained so far, as a fraction to plot against.
struct NT_API LogEpochCallbackConfig {
  std::string metric_name = "computed_epoch";
  bool train = true;
  bool val = true;
  bool test = true;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<LogEpochCallbackConfig>& f);
};

/// Logs the training batches done over the batches in an epoch. Without a logger it does nothing.
class NT_API LogEpochCallback : public Callback {
 public:
  explicit LogEpochCallback(LogEpochCallbackConfig config = {}) : config_(std::move(config)) {}

  void on_train_batch_start(Run& run, const Batch&, const BatchPosition&) override {
    if (config_.train) log_for_batch(run);
  }
  // It stands still in evaluation, where each value logged would cost every logger a row.
  void on_validation_batch_start(Run& run, const Batch&, const BatchPosition& position) override {
    if (config_.val && position.index == 0) log_for_batch(run);
  }
  void on_test_batch_start(Run& run, const Batch&, const BatchPosition& position) override {
    if (config_.test && position.index == 0) log_for_batch(run);
  }
  void on_train_epoch_end(Run& run) override {
    if (config_.train) log_for_epoch(run);
  }
  void on_validation_epoch_end(Run& run) override {
    if (config_.val) log_for_epoch(run);
  }
  void on_test_epoch_end(Run& run) override {
    if (config_.test) log_for_epoch(run);
  }

 private:
  void log_for_batch(Run& run);
  void log_for_epoch(Run& run) const;

  LogEpochCallbackConfig config_;
  bool warned_ = false;
};

}  // namespace nt
