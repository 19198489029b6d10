#include "nshtrainer/core/metric_log.hpp"

#include <set>

#include "core/metric_ledger.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

[[noreturn]] void refuse_to_log(std::string_view name, std::string_view reason) {
  throw UsageError(concat("cannot log ", in_quotes(name), reason));
}

}  // namespace

MetricLog::Series MetricLog::Series::named(const SeriesKey& key) && {
  const auto& [logged_as, hook, loader] = key;
  const std::string suffix = loader < 0 ? "" : concat("/dataloader_idx_", loader);
  const bool forked = on_step && on_epoch;
  name = logged_as + suffix;
  step_name = forked ? concat(logged_as, "_step", suffix) : name;
  epoch_name = forked ? concat(logged_as, "_epoch", suffix) : name;
  return std::move(*this);
}

MetricLog::MetricLog()
    : training_(std::make_unique<Ledger>()),
      evaluation_(std::make_unique<Ledger>()),
      ledger_(training_.get()) {}

MetricLog::~MetricLog() = default;

void MetricLog::log(std::string_view name, double value, const LogOptions& options) {
  log(name, MetricValue(value), options);
}

void MetricLog::log(std::string_view name, const at::Tensor& value, const LogOptions& options) {
  if (!enabled()) return;
  if (!value.defined()) refuse_to_log(name, ": the tensor is undefined");
  if (value.numel() != 1) {
    refuse_to_log(name, concat(": the tensor has shape ", value.sizes(),
                               ", not one element; log its mean() instead"));
  }
  log(name, MetricValue(value), options);
}

void MetricLog::log(std::string_view name, const MetricValue& value, const LogOptions& options) {
  LogOptions resolved = options;
  Series* series = series_for(name, resolved);
  if (series == nullptr) return;
  if (series->on_step) record_step(*series, value);
  if (!series->on_epoch) return;

  double weight = 1;
  if (series->reduction == Reduction::mean) {
    weight = resolved.batch_size ? *resolved.batch_size : batch_weight(*series);
  }
  // The mean of no samples is NaN, which must not spoil the others.
  if (weight == 0) return;
  const MetricValue share = weight == 1 ? value : value.scaled(weight);
  series->total = series->total ? series->total->combined(share, series->reduction) : share;
  series->weight += weight;
  series->unshared = true;
  if (ledger_->closed) publish_epoch(*series);
}

void MetricLog::log(std::string_view name, std::shared_ptr<StatefulMetric> metric,
                    const LogOptions& options) {
  LogOptions resolved = options;
  Series* series = series_for(name, resolved);
  if (series == nullptr) return;
  series->metric = std::move(metric);
  if (series->on_step) {
    if (const auto latest = series->metric->latest()) publish_step(*series, *latest);
  }
  if (series->on_epoch && ledger_->closed) publish_epoch(*series);
}

MetricLog::Series* MetricLog::series_for(std::string_view name, LogOptions& options) {
  if (!enabled()) return nullptr;
  std::string prefixed;
  if (!contexts_.empty()) {
    options.inherit(contexts_.back().options);
    name = prefixed = std::string(contexts_.back().prefix).append(name);
  }
  const Series wanted = describe_series(name, options);
  const int64_t loader = options.add_dataloader_idx.value_or(true) ? loader_.value_or(-1) : -1;
  auto found = ledger_->series.find(std::tuple(name, std::string_view(hook_.name), loader));
  if (found == ledger_->series.end()) {
    const SeriesKey key(name, hook_.name, loader);
    found = ledger_->series.emplace(key, Series(wanted).named(key)).first;
  }
  Series& series = found->second;
  if (loader_) series.loaders.insert(*loader_);
  if (series.on_step != wanted.on_step || series.on_epoch != wanted.on_epoch ||
      series.reduction != wanted.reduction) {
    refuse_to_log(name, concat(" twice in ", hook_.name,
                               " with different on_step, on_epoch or reduce_fx; use two names"));
  }
  series.prog_bar = wanted.prog_bar;
  series.logger = wanted.logger;
  series.sync_dist = wanted.sync_dist;
  series.rank_zero_only = wanted.rank_zero_only;
  return &series;
}

MetricLog::Series MetricLog::describe_series(std::string_view name,
                                             const LogOptions& options) const {
  if (hook_.rule == LogRule::forbidden) {
    refuse_to_log(name, concat(" in ", hook_.name,
                               "; log from a training, validation or test step, or from one of "
                               "their batch or epoch hooks, or call the logger's log_metrics"));
  }
  Series series{.on_step = options.on_step.value_or(hook_.rule == LogRule::per_step),
                .on_epoch = options.on_epoch.value_or(hook_.rule != LogRule::per_step),
                .prog_bar = options.prog_bar.value_or(false),
                .logger = options.logger.value_or(true),
                .sync_dist = options.sync_dist.value_or(false),
                .rank_zero_only = options.rank_zero_only.value_or(false),
                .reduction = options.reduce_fx.value_or(Reduction::mean)};
  if (!series.on_step && !series.on_epoch) {
    refuse_to_log(name, concat(" in ", hook_.name, " with on_step and on_epoch both off"));
  }
  if (hook_.rule == LogRule::epoch_only && series.on_step) {
    refuse_to_log(name, concat(" per step in ", hook_.name, ", which has no batch; drop on_step"));
  }
  if (options.batch_size && !(*options.batch_size >= 0)) {
    refuse_to_log(name, concat(" with a batch_size of ", *options.batch_size));
  }
  return series;
}

double MetricLog::batch_weight(const Series& series) {
  if (batch_ == nullptr) return 1;
  if (!batch_size_) batch_size_ = batch_->size();
  if (!batch_size_) {
    refuse_to_log(series.name,
                  ": its epoch mean is weighted by batch size, and the parts of this batch do not "
                  "agree on one; pass batch_size to log");
  }
  return static_cast<double>(*batch_size_);
}

void MetricLog::publish_step(const Series& series, const MetricValue& value) {
  // What evaluation gives for one batch is no basis for stopping or saving.
  if (ledger_ == training_.get()) {
    callback_[series.name] = value;
    if (series.on_epoch) callback_[series.step_name] = value;
  }
  if (series.logger) logged_[series.step_name] = ledger_->unsent_step[series.step_name] = value;
  if (series.prog_bar) progress_bar_[series.step_name] = value;
}

void MetricLog::publish_epoch(Series& series) {
  if (series.metric) {
    if (peers_ != nullptr && !series.rank_zero_only &&
        ledger_->combined.insert(series.metric->identity()).second) {
      series.metric->combine(*peers_);
    }
    series.result = series.metric->compute();
  } else if (series.total) {
    const bool mean = series.reduction == Reduction::mean;
    series.result = mean ? series.total->divided(series.weight) : *series.total;
  } else {
    return;
  }
  const MetricValue& value = *series.result;
  callback_[series.name] = callback_[series.epoch_name] = value;
  if (series.logger) logged_[series.epoch_name] = ledger_->unsent_epoch[series.epoch_name] = value;
  if (series.prog_bar) progress_bar_[series.epoch_name] = value;
}

void MetricLog::push_context(LogContext context) {
  if (!contexts_.empty()) {
    const LogContext& outer = contexts_.back();
    context.prefix.insert(0, outer.prefix);
    if (!context.disabled) context.disabled = outer.disabled;
    context.options.inherit(outer.options);
  }
  contexts_.push_back(std::move(context));
}

void MetricLog::pop_context() { contexts_.pop_back(); }

bool MetricLog::enabled() const {
  return !silenced_ && (contexts_.empty() || contexts_.back().disabled != true);
}

double MetricLog::require(std::string_view name, std::string_view reader) const {
  const auto found = callback_.find(name);
  if (found != callback_.end()) return found->second.value();
  std::vector<std::string> names;
  names.reserve(callback_.size());
  for (const auto& item : callback_) names.push_back(item.first);
  throw UsageError(concat(reader, " monitors ", in_quotes(name),
                          ", which has not been logged. Log it, or monitor a metric that is; ",
                          suggest(name, names)));
}

void MetricLog::select(Stage stage) {
  ledger_ = stage == Stage::train ? training_.get() : evaluation_.get();
}

void MetricLog::set_batch(const Batch* batch, std::optional<int64_t> loader) {
  batch_ = batch;
  batch_size_.reset();
  loader_ = loader;
}

MetricMap MetricLog::take_step_values() { return std::exchange(ledger_->unsent_step, {}); }
MetricMap MetricLog::take_epoch_values() { return std::exchange(ledger_->unsent_epoch, {}); }

void MetricLog::close_epoch() {
  if (peers_ != nullptr) gather_epoch();
  ledger_->closed = true;
  for (auto& [key, series] : ledger_->series) {
    if (series.on_epoch) publish_epoch(series);
  }
}

Numbers MetricLog::epoch_results(int64_t loader) const {
  Numbers results;
  for (const auto& [key, series] : ledger_->series) {
    if (series.result && (series.loaders.empty() || series.loaders.contains(loader))) {
      results[series.epoch_name] = series.result->value();
    }
  }
  return results;
}

void MetricLog::Ledger::reset() {
  const Ledger finished = std::exchange(*this, {});
  std::set<const void*> already_reset;
  for (const auto& [key, logged] : finished.series) {
    if (logged.metric && already_reset.insert(logged.metric->identity()).second) {
      (*logged.metric).reset();
    }
  }
}

void MetricLog::reset_epoch() { ledger_->reset(); }

void MetricLog::drop_epochs() {
  set_batch(nullptr);
  for (Ledger* ledger : {training_.get(), evaluation_.get()}) {
    try {
      ledger->reset();
    } catch (...) {
      // Another error may be on its way to the caller.
      warn("a logged metric could not be reset: " + message_of(std::current_exception()));
    }
  }
}

void MetricLog::clear() {
  drop_epochs();
  callback_.clear();
  logged_.clear();
  progress_bar_.clear();
}

}  // namespace nt
