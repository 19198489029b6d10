#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Prints a table of the metrics after each training epoch.
struct NT_API PrintTableMetricsCallbackConfig {
  bool enabled = true;
  std::optional<std::vector<std::string>> metric_patterns;

  /// Builds the callback, unless it is disabled.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<PrintTableMetricsCallbackConfig>& f);
};

/// Prints the latest epochs' metrics, a row for each.
class NT_API PrintTableMetricsCallback : public Callback {
 public:
  /// The most rows shown, so that a long run's output does not grow with the square of its length.
  static constexpr size_t kMostRows = 30;

  explicit PrintTableMetricsCallback(std::optional<std::vector<std::string>> patterns = {})
      : patterns_(std::move(patterns)) {}

  Role role() const override { return Role::monitor; }
  void on_train_epoch_end(Run& run) override;
  Value state_dict() const override { return Dict{{"rows", rows_}}; }
  void load_state_dict(const Value& state) override { rows_ = state.at("rows").as_dict(); }

 private:
  bool shows(const std::string& name) const;

  std::optional<std::vector<std::string>> patterns_;
  Dict rows_;  // By epoch, and then by metric.
};

}  // namespace nt
