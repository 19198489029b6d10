#include "trainer/evaluation_loop.hpp"

#include <c10/core/GradMode.h>
#include <c10/core/InferenceMode.h>

#include "nshtrainer/support/text.hpp"
#include "trainer/fetcher.hpp"

namespace nt {
namespace {

template <class... Args>
struct NamedHook {
  void (Hooks::*method)(Run&, Args...);
  const char* name;
};

struct StageHooks {
  NamedHook<> start, epoch_start;
  NamedHook<const Batch&, const BatchPosition&> batch_start;
  NamedHook<const StepOutput&, const Batch&, const BatchPosition&> batch_end;
  NamedHook<> epoch_end, end;
};

#define NT_HOOK(name) {&Hooks::name, #name}
#define NT_STAGE_HOOKS(on)                                                        \
  {NT_HOOK(on##_start),     NT_HOOK(on##_epoch_start), NT_HOOK(on##_batch_start), \
   NT_HOOK(on##_batch_end), NT_HOOK(on##_epoch_end),   NT_HOOK(on##_end)}
constexpr PerStage<StageHooks> kStageHooks = {
    {{{}, NT_STAGE_HOOKS(on_validation), NT_STAGE_HOOKS(on_test), NT_STAGE_HOOKS(on_predict)}}};
#undef NT_STAGE_HOOKS
#undef NT_HOOK

class EvaluationLoop {
 public:
  EvaluationLoop(Engine& engine, const Evaluation& evaluation)
      : engine_(engine),
        state_(engine.state),
        plan_(evaluation),
        hooks_(kStageHooks[plan_.stage]) {}

  EntryResult run(const Loaders& loaders) {
    EntryResult result;
    call(hooks_.start, LogRule::epoch_only);
    call(hooks_.epoch_start, LogRule::epoch_only);
    for (size_t i = 0; i < loaders.size(); ++i)
      result.predictions.push_back(run_loader(loaders, i));

    state_.metrics.close_epoch();
    call(hooks_.epoch_end, LogRule::epoch_only);
    state_.metrics.synchronize();
    for (size_t i = 0; i < loaders.size(); ++i) {
      result.metrics.push_back(state_.metrics.epoch_results(static_cast<int64_t>(i)));
    }
    engine_.send(state_.metrics.take_epoch_values(), plan_.log_step);
    state_.metrics.reset_epoch();
    if (plan_.on_results) plan_.on_results();
    call(hooks_.end, LogRule::forbidden);
    engine_.consensus.confer();
    return result;
  }

 private:
  template <class Hook, class... Args>
  void call(const Hook& hook, LogRule rule, const Args&... args) {
    const bool predicting = plan_.stage == Stage::predict;
    engine_.call({hook.name, predicting ? LogRule::forbidden : rule}, hook.method, args...);
  }

  List run_loader(const Loaders& loaders, size_t number) {
    std::optional<int64_t> limit = state_.batch_counts[plan_.stage][number];
    if (const auto most = plan_.most_batches) limit = std::min(*most, limit.value_or(*most));
    Fetcher fetcher(loaders[number], limit, engine_.pass(plan_.stage));
    Collectives& peers = *state_.collectives;
    const bool uneven = engine_.is_uneven(plan_.stage, number);
    BatchPosition position;
    if (loaders.size() > 1) position.loader = number;
    List predictions;
    for (; std::optional<Batch> batch = fetcher.next(); ++position.index) {
      if (plan_.stage == Stage::predict) state_.batch_indices = fetcher.indices();
      peers.set_uneven(uneven);
      engine_.take_batch(*batch, position);
      call(hooks_.batch_start, LogRule::per_epoch, *batch, position);
      StepOutput output = engine_.step(plan_.stage, *batch, position);
      call(hooks_.batch_end, LogRule::per_epoch, output, *batch, position);
      state_.metrics.set_batch(nullptr);
      if (plan_.keep_predictions) predictions.push_back(std::move(output.data));
      send_step_values(number);
      peers.set_uneven(false);
      stop_if_signalled(number, position.index + 1);
    }
    state_.strategy->end_evaluation_loader();
    fetcher.finish();
    if (position.index == 0 && engine_.run.is_global_zero()) {
      throw UsageError(concat("the ", short_name(plan_.stage),
                              " loader gave no batches; check its ",
                              "dataset, and that it is not an iterator that has been used up"));
    }
    return predictions;
  }

  // Several ranks ask each other now and then, after batches that all of them have.
  void stop_if_signalled(size_t loader, int64_t batches) {
    constexpr int64_t kInterval = 16;
    if (state_.collectives->connected()) {
      if (batches % kInterval != 0 || batches > engine_.fewest_batches(plan_.stage, loader)) return;
      engine_.consensus.confer();
    }
    engine_.consensus.throw_if_signalled();
  }

  // Each loader counts its own batches, across epochs, as the step of these values.
  void send_step_values(size_t loader) {
    if (plan_.stage == Stage::predict || state_.sanity_checking) return;
    Progress& progress = state_.progress;
    auto& counts = plan_.stage == Stage::test ? progress.test_batches : progress.validation_batches;
    if (counts.size() <= loader) counts.resize(loader + 1);
    engine_.send(state_.metrics.take_step_values(), counts[loader]++, /*with_epoch=*/false);
  }

  Engine& engine_;
  RunState& state_;
  const Evaluation& plan_;
  const StageHooks& hooks_;
};

}  // namespace

EntryResult evaluate(Engine& engine, const Evaluation& evaluation) {
  const Stage stage = evaluation.stage;
  engine.enter_stage(stage);
  const Loaders& loaders = engine.loaders(stage);
  if (loaders.empty()) return {};

  constexpr PerStage<const char*> kActions = {{"", "run_validation", "run_test", "run_predict"}};
  const Profiled profiled(engine.state.sanity_checking ? "run_sanity_check" : kActions[stage]);
  engine.run.strategy().begin_pass(engine.run, stage);
  engine.model.enter_evaluation(stage);
  engine.state.timers.start(stage);
  EntryResult result;
  try {
    std::optional<c10::InferenceMode> inference;
    if (evaluation.inference_mode) inference.emplace();
    const c10::NoGradGuard no_grad;
    result = EvaluationLoop(engine, evaluation).run(loaders);
  } catch (...) {
    // A notebook that fits again after Ctrl-C must not train in evaluation mode.
    engine.model.leave_evaluation(stage);
    throw;
  }
  engine.state.timers.stop(stage);
  engine.model.leave_evaluation(stage);
  return result;
}

std::string format_results(Stage stage, const std::vector<Numbers>& results) {
  std::vector<std::vector<std::string>> rows = {
      {stage == Stage::test ? "Test metric" : "Validation metric"}};
  std::map<std::string, std::vector<std::string>> by_name;
  for (size_t loader = 0; loader < results.size(); ++loader) {
    rows[0].push_back(results.size() > 1 ? concat("Loader ", loader) : "Value");
    for (const auto& [name, value] : results[loader]) {
      auto& cells = by_name[name.substr(0, name.find("/dataloader_idx_"))];
      cells.resize(results.size());
      cells[loader] = format_number(value, ".6g");
    }
  }
  for (auto& [name, cells] : by_name) {
    cells.insert(cells.begin(), name);
    rows.push_back(std::move(cells));
  }
  return format_table(rows);
}

}  // namespace nt
