#include "nshtrainer/callbacks/metric_validation.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void MetricValidationCallback::on_validation_end(Run& run) {
  std::vector<MetricConfig> wanted = config_.metrics;
  const auto& primary = run.settings().primary_metric;
  if (primary && config_.validate_default_metric) wanted.push_back(*primary);

  MetricMap known = run.metrics().callback_metrics();
  known.merge(MetricMap(run.metrics().logged_metrics()));
  std::vector<std::string> missing;
  for (const MetricConfig& metric : wanted) {
    if (!known.contains(metric.monitor)) missing.push_back(in_quotes(metric.monitor));
  }
  if (missing.empty()) return;

  std::vector<std::string> present;
  for (const auto& item : known) present.push_back(in_quotes(item.first));
  const std::string message =
      concat("validation has ended without logging ", join(missing, ", "),
             "; the logged metrics are: ", present.empty() ? "none" : join(present, ", "));
  if (config_.error_behavior == OnMissingMetric::raise) throw UsageError(message);
  if (run.is_global_zero()) warn(message);
}

std::shared_ptr<Callback> MetricValidationCallbackConfig::create(const RunSettings&) const {
  return std::make_shared<MetricValidationCallback>(*this);
}

void MetricValidationCallbackConfig::describe(Fields<MetricValidationCallbackConfig>& f) {
  using T = MetricValidationCallbackConfig;
  f.tag("metric_validation");
  f.doc("Checks after each validation, the sanity check included, that metrics have been logged.");
  f.add("error_behavior", &T::error_behavior, "What to do if one has not.");
  f.add("validate_default_metric", &T::validate_default_metric, "Check the primary metric too.");
  f.add("metrics", &T::metrics, "The metrics to check.");
}

}  // namespace nt
