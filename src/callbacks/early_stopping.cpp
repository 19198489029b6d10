#include "nshtrainer/callbacks/early_stopping.hpp"

#include <ATen/ops/scalar_tensor.h>

#include <cmath>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::optional<double> largest_rate(Run& run) {
  std::optional<double> largest;
  for (const auto& optimizer : run.optimizers()) {
    for (size_t group = 0; group < optimizer->group_count(); ++group) {
      const Value rate = optimizer->option(group, "lr");
      if (rate.is_number()) largest = std::max(largest.value_or(0), rate.as_double());
    }
  }
  return largest;
}

template <class T>
void describe_stopping_rule(Fields<T>& f) {
  f.add("min_delta", &T::min_delta, "The least change that counts as an improvement.").at_least(0);
  f.add("min_lr", &T::min_lr, "Also stop once every learning rate is below this.").at_least(0);
  f.add("skip_first_n_epochs", &T::skip_first_n_epochs, "Epochs before the first check.")
      .at_least(0);
  f.add("strict", &T::strict, "Fail if the metric has not been logged, instead of not checking.");
}

}  // namespace

EarlyStoppingCallback::EarlyStoppingCallback(const EarlyStoppingOptions& options)
    : options_(validated(options)) {}

void EarlyStoppingCallback::set_options(const EarlyStoppingOptions& options) {
  options_ = validated(options);
}

double EarlyStoppingCallback::best_score() const {
  return best_.value_or(options_.mode == Mode::min ? HUGE_VAL : -HUGE_VAL);
}

// A run that had stopped stays stopped when it resumes, unless its options now allow more.
void EarlyStoppingCallback::on_train_start(Run& run) {
  const bool had_stopped = std::exchange(verdict_, {}).reason != Reason::none;
  if (std::exchange(resuming_, false) && had_stopped && latest_) stop_if_due(run, *latest_);
}

void EarlyStoppingCallback::on_validation_end(Run& run) {
  if (run.entry() == Entry::fit && !run.sanity_checking() && !checks_epochs(run)) check(run);
}

void EarlyStoppingCallback::on_train_epoch_end(Run& run) {
  if (checks_epochs(run)) check(run);
}

bool EarlyStoppingCallback::checks_epochs(Run& run) const {
  const Schedule& schedule = run.schedule();
  const auto* fraction = std::get_if<double>(&schedule.val_check_interval);
  const bool once_per_epoch =
      fraction != nullptr && *fraction == 1 && schedule.check_val_every_n_epoch == 1;
  return options_.check_on_train_epoch_end.value_or(once_per_epoch ||
                                                    run.batch_counts(Stage::validate).empty());
}

bool EarlyStoppingCallback::beats(double a, double b, double margin) const {
  return options_.mode == Mode::min ? a < b - margin : a > b + margin;
}

void EarlyStoppingCallback::check(Run& run) {
  // The end of an epoch that was cut short is no check: a resumed run goes on with that epoch.
  if (run.settings().fast_dev_run || run.progress().cut_short ||
      run.current_epoch() < options_.skip_first_n_epochs) {
    return;
  }
  if (!options_.strict && !run.metrics().callback_metrics().contains(options_.monitor)) {
    if (options_.verbose && run.is_global_zero())
      warn(concat("early stopping found no ", in_quotes(options_.monitor)));
    return;
  }
  const double score = run.metrics().require(options_.monitor, "early stopping");
  latest_ = score;
  // As in Lightning, a score that ends the fit outright leaves the record as it was.
  const Reason outright = judge(run, score).reason;
  if (outright == Reason::none || outright == Reason::patience) record(score);
  stop_if_due(run, score);
}

void EarlyStoppingCallback::record(double score) {
  if (!beats(score, best_score(), options_.min_delta)) {
    ++wait_count_;
    return;
  }
  best_ = score;
  wait_count_ = 0;
  if (options_.verbose) inform(concat(options_.monitor, " improved to ", score));
}

EarlyStoppingCallback::Verdict EarlyStoppingCallback::judge(Run& run, double score) const {
  const auto is = [&](const auto&... rest) {
    return concat(options_.monitor, " is ", score, rest...);
  };
  if (const auto rate = largest_rate(run); rate && options_.min_lr && *rate < *options_.min_lr) {
    return {Reason::min_lr, concat("the learning rate is ", *rate, ", below ", *options_.min_lr)};
  }
  if (options_.check_finite && !std::isfinite(score)) return {Reason::non_finite, is()};
  if (const auto goal = options_.stopping_threshold; goal && beats(score, *goal)) {
    return {Reason::stopping_threshold, is(", better than ", *goal)};
  }
  if (const auto limit = options_.divergence_threshold; limit && beats(*limit, score)) {
    return {Reason::divergence_threshold, is(", worse than ", *limit)};
  }
  if (wait_count_ > 0 && wait_count_ >= options_.patience) {
    return {Reason::patience, concat(options_.monitor, " has not improved on ", best_score(),
                                     " in ", wait_count_, wait_count_ == 1 ? " check" : " checks")};
  }
  return {};
}

// A request made before the minimums are met would outlast a recovery of the metric.
void EarlyStoppingCallback::stop_if_due(Run& run, double score) {
  verdict_ = run.may_stop() ? judge(run, score) : Verdict();
  if (!verdict_.message) return;
  stopped_epoch_ = run.current_epoch();
  inform("stopping early: " + *verdict_.message);
  run.request_stop();
}

std::string EarlyStoppingCallback::state_key() const {
  return concat("EarlyStoppingCallback{'monitor': '", options_.monitor, "', 'mode': '",
                name_of(options_.mode), "'}");
}

Value EarlyStoppingCallback::state_dict() const {
  return Dict{{"wait_count", wait_count_},
              {"stopped_epoch", stopped_epoch_},
              {"best_score", at::scalar_tensor(best_score(), at::kDouble)},
              {"latest_score", to_value(latest_)},
              {"patience", options_.patience},
              {"stopping_reason", static_cast<int>(verdict_.reason)},
              {"stopping_reason_message", to_value(verdict_.message)}};
}

// The saved patience is a record only, so that a resumed run can be given more.
void EarlyStoppingCallback::load_state_dict(const Value& state) {
  Dict saved = state.as_dict();  // Lightning's checkpoints lack some keys, which read as null.
  wait_count_ = state.at("wait_count").as_int();
  stopped_epoch_ = state.at("stopped_epoch").as_int();
  const Value& best = state.at("best_score");
  best_ = best.is_number() ? best.as_double() : as_tensor(best).item<double>();
  latest_ = Codec<std::optional<double>>::decode(saved["latest_score"]);
  const auto reason = from_value<std::optional<int64_t>>(saved["stopping_reason"]);
  verdict_ = {static_cast<Reason>(reason.value_or(0)),
              from_value<std::optional<std::string>>(saved["stopping_reason_message"])};
}

void EarlyStoppingOptions::describe(Fields<EarlyStoppingOptions>& f) {
  using T = EarlyStoppingOptions;
  f.add("monitor", &T::monitor, "The metric's name.").required();
  f.add("mode", &T::mode, "Which way is better.");
  f.add("patience", &T::patience, "Checks without improvement after which to stop.").at_least(0);
  describe_stopping_rule(f);
  f.add("verbose", &T::verbose, "Report each improvement.");
  f.add("check_finite", &T::check_finite, "Stop if the metric is NaN or infinite.");
  f.add("stopping_threshold", &T::stopping_threshold, "Stop once the metric is better than this.");
  f.add("divergence_threshold", &T::divergence_threshold, "Stop once it is worse than this.");
  f.add("check_on_train_epoch_end", &T::check_on_train_epoch_end,
        "Check after each epoch, not each validation; by default if they come together.");
}

std::shared_ptr<Callback> EarlyStoppingCallbackConfig::create(const RunSettings& settings) const {
  const std::optional<MetricConfig>& chosen = metric ? metric : settings.primary_metric;
  if (!chosen) throw UsageError("early stopping needs a metric; set its metric or primary_metric");
  return std::make_shared<EarlyStoppingCallback>(
      EarlyStoppingOptions{.monitor = chosen->monitor,
                           .mode = chosen->mode,
                           .patience = patience,
                           .min_delta = min_delta,
                           .min_lr = min_lr,
                           .skip_first_n_epochs = skip_first_n_epochs,
                           .strict = strict});
}

void EarlyStoppingCallbackConfig::describe(Fields<EarlyStoppingCallbackConfig>& f) {
  using T = EarlyStoppingCallbackConfig;
  f.tag("early_stopping");
  f.doc("Ends a fit when a metric stops improving.");
  f.add("metric", &T::metric, "What to monitor; by default the primary metric.");
  f.add("patience", &T::patience, "Checks without improvement after which to stop.")
      .required()
      .at_least(0);
  describe_stopping_rule(f);
}

}  // namespace nt
