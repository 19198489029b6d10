#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "nshtrainer/core/collectives.hpp"
#include "nshtrainer/core/logger.hpp"
#include "nshtrainer/core/model.hpp"
#include "nshtrainer/core/plugin.hpp"
#include "nshtrainer/core/progress.hpp"
#include "nshtrainer/core/settings.hpp"
#include "nshtrainer/core/strategy.hpp"
#include "nshtrainer/core/timers.hpp"

namespace nt {

class Checkpoints;

/// Loggers in the order in which they are called.
using Loggers = std::vector<std::shared_ptr<Logger>>;

/// The batches that each of a stage's loaders will give, where that is known.
using BatchCounts = std::vector<std::optional<int64_t>>;

/// The data behind a `Run`, which only the trainer's loops write.
struct RunState {
  RunSettings settings;
  Schedule schedule;
  Progress progress;
  Timers timers;
  MetricLog metrics;
  std::optional<Entry> entry;
  std::optional<Stage> stage;
  bool sanity_checking = false;
  bool last_batch = false;
  bool debug = false;
  std::atomic<bool> should_stop = false;
  /// Whether any rank had asked to stop when they last conferred.
  bool stop_agreed = false;
  /// Rank 0's clock at that time.
  Clock::time_point agreed_time = Clock::now();
  PerStage<BatchCounts> batch_counts;
  std::vector<int64_t> batch_indices;
  c10::Device device = c10::kCPU;
  std::shared_ptr<Precision> precision;
  std::shared_ptr<Strategy> strategy;
  std::shared_ptr<Collectives> collectives = std::make_shared<Collectives>();
  std::weak_ptr<Model> model;
  Optimizers optimizers;
  Callbacks callbacks;
  Loggers loggers;
  Checkpoints* checkpoints = nullptr;
};

/// A run as its hooks see it. `Trainer` implements it.
class NT_API Run {
 public:
  Run() = default;
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  virtual ~Run() = default;

  /// The run's id, name and folder.
  const RunSettings& settings() const { return state_.settings; }
  /// The limits and intervals in force.
  Schedule& schedule() { return state_.schedule; }
  /// The counters.
  const Progress& progress() const { return state_.progress; }
  /// The optimizer steps taken.
  int64_t global_step() const { return state_.progress.global_step; }
  /// The epoch being run, from 0; after a fit, the number of epochs begun.
  int64_t current_epoch() const;
  /// When each stage started and ended.
  const Timers& timers() const { return state_.timers; }
  /// The time; on several ranks, that of the latest update, which all of them agree on.
  Clock::time_point now() const;

  /// The entry point that is running or that ran last.
  std::optional<Entry> entry() const { return state_.entry; }
  /// The loop that is running.
  std::optional<Stage> stage() const { return state_.stage; }
  /// Whether this validation is the sanity check.
  bool sanity_checking() const { return state_.sanity_checking; }
  /// Whether the latest training batch is the epoch's last.
  bool is_last_batch() const { return state_.last_batch; }
  /// The batches of a stage, after limits; empty until its loaders are loaded.
  const BatchCounts& batch_counts(Stage stage) const { return state_.batch_counts[stage]; }
  /// The dataset indices of the batch being predicted; empty if they are unknown.
  const std::vector<int64_t>& batch_indices() const { return state_.batch_indices; }
  /// A flag that user code may consult to run extra checks.
  bool& debug() { return state_.debug; }

  /// The model; throws a UsageError if there is none.
  Model& model() const;
  /// The device that the model and its batches are on.
  c10::Device device() const { return state_.device; }
  /// The precision plugin.
  Precision& precision() const { return *state_.precision; }
  /// How the work is spread over the ranks.
  Strategy& strategy() const { return *state_.strategy; }
  /// What the ranks do together.
  Collectives& collectives() const { return *state_.collectives; }
  /// This process's place among the ranks.
  const Ranks& ranks() const { return collectives().ranks(); }
  /// Whether this is the rank that decides and writes.
  bool is_global_zero() const { return ranks().global == 0; }
  /// The optimizers.
  std::vector<std::shared_ptr<Optimizer>>& optimizers() { return state_.optimizers.optimizers; }
  /// The learning rate schedulers.
  std::vector<ScheduledLR>& schedulers() { return state_.optimizers.schedulers; }
  /// The callbacks.
  Callbacks& callbacks() { return state_.callbacks; }
  /// The loggers.
  Loggers& loggers() { return state_.loggers; }
  /// Saves checkpoints of this run.
  Checkpoints& checkpoints() const { return *state_.checkpoints; }

  /// The logged values.
  MetricLog& metrics() { return state_.metrics; }
  /// Whether the update under way is one whose per-step values go to the loggers.
  bool is_logging_step() const;
  /// Sends values straight to the loggers. A logger that fails gives a warning.
  virtual void log_metrics(const Numbers& values, int64_t step) = 0;

  /// Asks the fit to end at the next update that satisfies the minimums; safe from any thread.
  void request_stop(bool stop = true) { state_.should_stop = stop; }
  /// Whether a stop has been asked for.
  bool stop_requested() const { return state_.should_stop; }
  /// Whether the loop acts on it. Several ranks learn of it with their next update.
  bool stopping() const;
  /// Whether `min_epochs` and `min_steps` allow a stop now.
  bool may_stop() const;

  /// The updates that the whole fit will take, or nothing if it has no known end.
  virtual std::optional<int64_t> estimated_stepping_batches() = 0;
  /// The updates in one epoch, or nothing if the training loader has no length.
  virtual std::optional<int64_t> updates_per_epoch() = 0;

  /// Runs backward with its hooks and the loss scale; for manual optimization.
  /// Without `share`, the gradients stay on this rank until a later backward or the step.
  virtual void backward(const at::Tensor& loss, bool share = true) = 0;
  /// Runs the closure, if any, and steps the optimizer with its hooks and the loss scale.
  virtual void step_optimizer(Optimizer& optimizer, const Closure& closure = {}) = 0;
  /// Clips the optimizer's true gradients, whatever the loss scale.
  void clip_gradients(Optimizer& optimizer, const Clipping& clipping) const;

 protected:
  RunState state_;
};

}  // namespace nt
