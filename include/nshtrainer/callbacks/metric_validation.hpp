#pragma once

#include <array>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// What to do about a metric that was not logged.
enum class OnMissingMetric { raise, warn };

/// The choices' names.
constexpr std::array<const char*, 2> enum_names(OnMissingMetric) { return {"raise", "warn"}; }

/// Checks after each validation that metrics have been logged.
struct NT_API MetricValidationCallbackConfig {
  OnMissingMetric error_behavior = OnMissingMetric::raise;
  bool validate_default_metric = true;
  std::vector<MetricConfig> metrics;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<MetricValidationCallbackConfig>& f);
};

/// Finds a misspelt metric at the sanity check, before any time is spent on training.
class NT_API MetricValidationCallback : public Callback {
 public:
  explicit MetricValidationCallback(MetricValidationCallbackConfig config = {})
      : config_(std::move(config)) {}

  void on_validation_end(Run& run) override;

 private:
  MetricValidationCallbackConfig config_;
};

}  // namespace nt
