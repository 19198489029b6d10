#include "nshtrainer/callbacks/log_epoch.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Nothing, within an epoch of unknown length.
std::optional<double> epochs_trained(const Run& run) {
  const Progress& progress = run.progress();
  const auto whole = static_cast<double>(progress.epochs);
  const BatchCounts& counts = run.batch_counts(Stage::train);
  if (!counts.empty() && counts[0] > 0) {
    return whole + static_cast<double>(progress.batches) / static_cast<double>(*counts[0]);
  }
  if (progress.phase == Phase::in_batch) return std::nullopt;
  if (progress.batches == 0) return whole;
  return run.is_last_batch() ? std::optional(whole + 1) : std::nullopt;
}

}  // namespace

void LogEpochCallback::log_for_batch(Run& run) {
  if (run.loggers().empty()) return;
  if (const auto epochs = epochs_trained(run)) {
    run.metrics().log(config_.metric_name, *epochs,
                      {.on_step = true, .on_epoch = false, .add_dataloader_idx = false});
  } else if (run.stage() == Stage::train && !std::exchange(warned_, true)) {
    warn(concat("the train loader has no length, so ", config_.metric_name,
                " is logged only as epochs end; set log_epoch to null to do without it"));
  }
}

void LogEpochCallback::log_for_epoch(Run& run) const {
  const auto epochs = epochs_trained(run);
  if (epochs && !run.loggers().empty()) run.metrics().log(config_.metric_name, *epochs);
}

std::shared_ptr<Callback> LogEpochCallbackConfig::create(const RunSettings&) const {
  return std::make_shared<LogEpochCallback>(*this);
}

void LogEpochCallbackConfig::describe(Fields<LogEpochCallbackConfig>& f) {
  using T = LogEpochCallbackConfig;
  f.tag("log_epoch");
  f.doc("Logs the epochs trained so far, as a fraction to plot against.");
  f.add("metric_name", &T::metric_name, "The name to log it under.");
  f.add("train", &T::train, "Log it in training.");
  f.add("val", &T::val, "Log it in validation.");
  f.add("test", &T::test, "Log it in testing.");
}

}  // namespace nt
