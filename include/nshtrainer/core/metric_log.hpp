#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "nshtrainer/core/batch.hpp"
#include "nshtrainer/core/log_options.hpp"
#include "nshtrainer/core/stage.hpp"

namespace nt {

/// Takes the values that hooks and steps log, and reduces them over each epoch.
class NT_API MetricLog {
 public:
  MetricLog();
  ~MetricLog();

  /// Logs a number.
  void log(std::string_view name, double value, const LogOptions& options = {});
  /// Logs a one-element tensor, without waiting for its device.
  void log(std::string_view name, const at::Tensor& value, const LogOptions& options = {});
  /// Logs a value that a device may still be computing.
  void log(std::string_view name, const MetricValue& value, const LogOptions& options = {});
  /// Logs a metric that gathers its own state.
  void log(std::string_view name, std::shared_ptr<StatefulMetric> metric,
           const LogOptions& options = {});

  /// Applies a context to later calls, until `pop_context`.
  void push_context(LogContext context);
  /// Leaves the innermost context.
  void pop_context();
  /// Whether `log` does anything.
  bool enabled() const;

  /// The latest value of each metric, for callbacks to monitor. They may add their own.
  MetricMap& callback_metrics() { return callback_; }
  /// The latest value of each metric that goes to the loggers.
  MetricMap& logged_metrics() { return logged_; }
  /// The latest value of each metric that the progress bar shows.
  MetricMap& progress_bar_metrics() { return progress_bar_; }
  /// A callback metric's value; throws a UsageError that says `reader` needs it, if it is absent.
  double require(std::string_view name, std::string_view reader) const;
  /// Reduces the values that wait for it, and gives every rank the callback metrics of rank 0.
  /// All ranks must call it.
  void synchronize();

  // The rest is for the loop.

  /// Joins the other ranks, or with null leaves them. A rank that has logged nothing finds the
  /// others' stateful metrics among the model's.
  void connect(Collectives* peers, std::function<StatefulMetrics()> model_metrics = {});
  /// Whether a training batch has logged a per-step value that is to be reduced over the ranks.
  bool syncs_steps() const { return syncs_steps_; }
  /// Says which hook is running, and returns the one that was.
  HookSite enter(HookSite hook) { return std::exchange(hook_, hook); }
  /// Says which stage's epoch is being logged to.
  void select(Stage stage);
  /// Says which batch is running, or with null that none is.
  void set_batch(const Batch* batch, std::optional<int64_t> loader = std::nullopt);
  /// The per-step values that the loggers have not had.
  MetricMap take_step_values();
  /// Computes the epoch's values. Those logged afterwards are computed at once.
  void close_epoch();
  /// The per-epoch values that the loggers have not had.
  MetricMap take_epoch_values();
  /// The closed epoch's values that belong to a loader or to all of them.
  Numbers epoch_results(int64_t loader) const;
  /// Starts the selected stage's next epoch.
  void reset_epoch();
  /// Lets go of unfinished epochs, resetting their stateful metrics, and keeps the latest values.
  void drop_epochs();
  /// Forgets every value.
  void clear();
  /// Makes `log` do nothing from now on.
  void silence() { silenced_ = true; }

  /// The training epoch so far, the latest values, and the state of the model's metrics.
  Value state_dict(const StatefulMetrics& metrics) const;
  /// Restores what `state_dict` gave.
  void load_state_dict(const Value& state, const StatefulMetrics& metrics);

 private:
  struct Series;
  struct Ledger;

  Series* series_for(std::string_view name, LogOptions& options);
  Series describe_series(std::string_view name, const LogOptions& options) const;
  double batch_weight(const Series& series);
  void publish_step(const Series& series, const MetricValue& value);
  void publish_epoch(Series& series);

  void record_step(Series& series, const MetricValue& value);
  List report_totals() const;
  std::vector<Series*> merge_totals(const List& reports);
  void gather_epoch();

  std::unique_ptr<Ledger> training_;
  std::unique_ptr<Ledger> evaluation_;
  Ledger* ledger_;
  HookSite hook_;
  bool silenced_ = false;
  Collectives* peers_ = nullptr;
  std::function<StatefulMetrics()> model_metrics_;
  bool syncs_steps_ = false;
  std::vector<LogContext> contexts_;  // Each is merged with those outside it.
  const Batch* batch_ = nullptr;
  std::optional<int64_t> batch_size_;
  std::optional<int64_t> loader_;
  MetricMap callback_;
  MetricMap logged_;
  MetricMap progress_bar_;
};

/// Applies a log context until it is destroyed.
class [[nodiscard]] LogScope {
 public:
  LogScope(MetricLog& log, LogContext context) : log_(log) {
    log_.push_context(std::move(context));
  }
  LogScope(const LogScope&) = delete;
  LogScope& operator=(const LogScope&) = delete;
  ~LogScope() { log_.pop_context(); }

 private:
  MetricLog& log_;
};

}  // namespace nt
