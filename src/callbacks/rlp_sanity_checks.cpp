#include "nshtrainer/callbacks/rlp_sanity_checks.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// What would bring the scheduler into step with validation; empty if it is.
std::string plateau_remedy(const ScheduledLR& entry, const Schedule& schedule) {
  const auto needs_multiple = [&](const char* setting, int64_t period) {
    if (entry.frequency % period == 0) return std::string();
    return concat("make its frequency a multiple of ", setting, ", which is ", period);
  };
  const std::optional<int64_t> epochs = schedule.check_val_every_n_epoch;
  if (entry.interval == Interval::epoch) {
    return epochs ? needs_multiple("check_val_every_n_epoch", *epochs)
                  : "set check_val_every_n_epoch, or its interval to \"step\"";
  }
  if (epochs) return "set check_val_every_n_epoch to null, or its interval to \"epoch\"";
  const auto* batches = std::get_if<int64_t>(&schedule.val_check_interval);
  return batches != nullptr ? needs_multiple("val_check_interval", *batches)
                            : "set val_check_interval to a number of batches";
}

}  // namespace

void RLPSanityChecksCallback::on_train_start(Run& run) {
  if (run.settings().fast_dev_run || run.batch_counts(Stage::validate).empty() ||
      !run.model().automatic_optimization()) {
    return;
  }
  std::vector<std::string> problems;
  for (const ScheduledLR& entry : run.schedulers()) {
    const std::string remedy = entry.monitor ? plateau_remedy(entry, run.schedule()) : "";
    if (remedy.empty()) continue;
    problems.push_back(concat("the plateau scheduler on ", in_quotes(*entry.monitor),
                              ", with interval ", in_quotes(name_of(entry.interval)),
                              " and frequency ", entry.frequency,
                              ", may step between validations; ", remedy));
  }
  if (problems.empty()) return;
  if (on_error_ == OnPlateauMismatch::error) throw UsageError(join(problems, "\n"));
  if (run.is_global_zero()) warn(join(problems, "\n"));
}

std::shared_ptr<Callback> RLPSanityChecksCallbackConfig::create(const RunSettings&) const {
  return enabled ? std::make_shared<RLPSanityChecksCallback>(on_error) : nullptr;
}

void RLPSanityChecksCallbackConfig::describe(Fields<RLPSanityChecksCallbackConfig>& f) {
  using T = RLPSanityChecksCallbackConfig;
  f.tag("rlp_sanity_checks");
  f.doc("Checks that plateau schedulers step only after a validation.");
  f.add("enabled", &T::enabled, "Whether they are checked.");
  f.add("on_error", &T::on_error, "What to do if one does not.");
}

}  // namespace nt
