#pragma once

#include <functional>
#include <set>

#include "nshtrainer/checkpoint/checkpoints.hpp"
#include "nshtrainer/trainer/trainer.hpp"
#include "trainer/consensus.hpp"
#include "trainer/rank_seeds.hpp"

namespace nt {

/// Tells the metric log and the profiler which hook is running, until it is destroyed.
class [[nodiscard]] InHook {
 public:
  InHook(MetricLog& log, HookSite site, Profiler* profiler = nullptr, const char* action = nullptr)
      : log_(log),
        outer_(log.enter(site)),
        // One hook's calls on the callbacks and on the model make one action.
        profiled_(action, outer_.name == site.name ? nullptr : profiler) {}
  InHook(const InHook&) = delete;
  InHook& operator=(const InHook&) = delete;
  ~InHook() { log_.enter(outer_); }

 private:
  MetricLog& log_;
  HookSite outer_;
  Profiled profiled_;
};

/// What the loops of one entry point share: the model, its hooks, its loaders and the loggers.
class Engine {
 public:
  Engine(Run& run, RunState& state, Model& model, Data data, Generators& generators)
      : run(run), state(state), model(model), generators(generators), data_(std::move(data)) {}

  /// Marks a hook as running. The profiler knows it as `action`, or else by its name.
  InHook in(HookSite site, const char* action = nullptr) const {
    return {state.metrics, site, profiler, action != nullptr ? action : site.name};
  }

  /// Calls a hook on the callbacks for which `wanted` holds.
  template <class Hook, class Filter, class... Args>
  void call_some(HookSite site, Hook hook, const Filter& wanted, Args&&... args) {
    const InHook guard = in(site);
    // By index, since a hook may add callbacks.
    for (size_t i = 0; i < state.callbacks.size(); ++i) {  // NOLINT(modernize-loop-convert)
      const std::shared_ptr<Callback> callback = state.callbacks[i];
      if (wanted(*callback)) std::invoke(hook, *callback, run, args...);
    }
    state.checkpoints->settle();
  }

  /// Calls a hook on the callbacks.
  template <class Hook, class... Args>
  void call_callbacks(HookSite site, Hook hook, Args&&... args) {
    call_some(site, hook, [](const Callback&) { return true; }, args...);
  }

  /// Calls a hook on the callbacks, and then on the model.
  template <class Hook, class... Args>
  void call(HookSite site, Hook hook, Args&&... args) {
    const InHook guard = in(site);
    call_callbacks(site, hook, args...);
    std::invoke(hook, model, run, args...);
  }

  /// Makes a stage the running one.
  void enter_stage(Stage stage);
  /// A stage's loaders, asked for on first use and whenever they are due to be reloaded.
  const Loaders& loaders(Stage stage);
  /// Whether a stage's loaders have been asked for.
  bool has_loaded(Stage stage) const { return loaded_[stage].has_value(); }
  /// The fewest batches that any rank takes from one of a stage's loaders, if all of them know.
  std::optional<int64_t> fewest_batches(Stage stage, size_t loader) const {
    return spreads_[stage][loader].fewest;
  }
  /// Whether the ranks are known to take unequal numbers of batches from it.
  bool is_uneven(Stage stage, size_t loader) const { return spreads_[stage][loader].uneven; }
  /// This rank's pass over a stage's data in the current epoch.
  Pass pass(Stage stage) const;
  /// The data module, or null.
  DataModule* datamodule() const { return data_.datamodule; }
  /// Where the model and its batches belong.
  Placement placement() const {
    return {state.device, state.precision->floating_type(), channels_last};
  }
  /// Moves a batch to the device, and makes it the one that logged values are weighted by.
  void take_batch(Batch& batch, const BatchPosition& position);
  /// Runs the model's step under the precision's settings.
  StepOutput step(Stage stage, const Batch& batch, const BatchPosition& position);

  /// Sends values to the loggers, with the epoch if asked. A value named `step` overrides `step`.
  void send(const MetricMap& values, int64_t step, bool with_epoch = true);
  /// Runs `action` on each logger, on rank 0. One that fails gives a warning, and the run goes on.
  void with_loggers(const std::function<void(Logger&)>& action);

  Run& run;
  RunState& state;
  Model& model;
  Generators& generators;
  Profiler* profiler = nullptr;
  bool channels_last = false;
  Consensus consensus{state};
  RankSeeds seeds{state, generators};
  bool shards_data = true;
  bool pads_evaluation = false;
  bool syncs_batch_norm = false;

 private:
  struct Spread {
    std::optional<int64_t> fewest;
    bool uneven = false;
  };

  Loaders find_loaders(Stage stage);
  void count_batches(Stage stage, const Loaders& found);

  Data data_;
  PerStage<std::optional<Loaders>> loaded_;
  PerStage<int64_t> loaded_in_epoch_;
  PerStage<std::vector<Spread>> spreads_;
  std::set<const Logger*> failed_loggers_;
};

}  // namespace nt
