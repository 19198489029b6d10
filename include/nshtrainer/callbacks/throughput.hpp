#pragma once

#include <optional>
#include <string>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Logs the speed of training, and the share of its time that is spent waiting for data.
struct NT_API ThroughputMonitorConfig {
  std::string prefix = "train/";

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<ThroughputMonitorConfig>& f);
};

/// Logs `batches_per_second`, `samples_per_second` and `data_wait_fraction` on each logging step,
/// for the training since the previous one. Validation does not count.
class NT_API ThroughputMonitor : public Callback {
 public:
  explicit ThroughputMonitor(ThroughputMonitorConfig config = {}) : config_(std::move(config)) {}

  void on_train_start(Run&) override { window_ = {}; }
  void on_train_epoch_start(Run&) override { mark(); }
  void on_train_batch_end(Run& run, const StepOutput&, const Batch& batch,
                          const BatchPosition& position) override;
  void on_validation_end(Run&) override { mark(); }

 private:
  struct Window {
    Duration time{};
    Duration waiting{};
    int64_t batches = 0;
    std::optional<int64_t> samples = 0;  // Unset once a batch's size is unclear.
  };

  void mark();

  ThroughputMonitorConfig config_;
  Window window_;
  Clock::time_point marked_at_;
  Duration waited_at_mark_{};
};

}  // namespace nt
