#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/core/logger.hpp"
#include "nshtrainer/core/optimizer.hpp"

namespace nt {

/// Logs the learning rates.
struct NT_API LearningRateMonitorConfig {
  std::optional<Interval> logging_interval;
  bool log_momentum = false;
  bool log_weight_decay = false;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<LearningRateMonitorConfig>& f);
};

/// Logs each parameter group's rate under Lightning's names. Without a logger it does nothing.
class NT_API LearningRateMonitor : public Callback {
 public:
  explicit LearningRateMonitor(const LearningRateMonitorConfig& config = {}) : config_(config) {}

  /// What is logged, and when.
  const LearningRateMonitorConfig& config() const { return config_; }
  /// The rates that this fit has logged, by name.
  const std::map<std::string, std::vector<double>>& rates() const { return rates_; }
  /// The latest value under each name, momentum and weight decay included.
  const Numbers& latest() const { return latest_; }

  void on_train_start(Run& run) override;
  void on_train_epoch_start(Run& run) override { log_rates(run, Interval::epoch); }
  void on_train_batch_start(Run& run, const Batch&, const BatchPosition& position) override;

 private:
  void log_rates(Run& run, Interval moment);
  void read_groups(const Optimizer& optimizer, const std::string& name, Numbers& values);

  LearningRateMonitorConfig config_;
  std::map<std::string, std::vector<double>> rates_;
  Numbers latest_;
};

}  // namespace nt
