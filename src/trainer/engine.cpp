#include "trainer/engine.hpp"

#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void Engine::enter_stage(Stage stage) {
  state.stage = stage;
  state.metrics.select(stage);
}

void Engine::take_batch(Batch& batch, const BatchPosition& position) {
  const InHook guard = in({"a batch transfer hook"}, "transfer_batch");
  model.transfer_batch(batch, placement(), position);
  state.metrics.set_batch(&batch, position.loader);
}

StepOutput Engine::step(Stage stage, const Batch& batch, const BatchPosition& position) {
  constexpr PerStage<LogRule> kRules = {
      {LogRule::per_step, LogRule::per_epoch, LogRule::per_epoch, LogRule::forbidden}};
  const InHook guard = in({step_name(stage), kRules[stage]});
  const auto scope = state.precision->step_scope();
  return model.run_step(stage, batch, position);
}

void Engine::send(const MetricMap& values, int64_t step, bool with_epoch) {
  if (values.empty() || state.loggers.empty() || state.sanity_checking || !run.is_global_zero())
    return;
  Numbers numbers = numbers_of(values);
  if (const auto own_step = numbers.extract("step")) step = static_cast<int64_t>(own_step.mapped());
  if (with_epoch) numbers.emplace("epoch", run.current_epoch());
  run.log_metrics(numbers, step);
}

void Engine::with_loggers(const std::function<void(Logger&)>& action) {
  if (!run.is_global_zero()) return;
  const Profiled profiled("loggers", profiler);
  for (const auto& logger : Loggers(state.loggers)) {
    const auto complain = [&](const std::exception& error) {
      if (!failed_loggers_.insert(logger.get()).second) return;
      warn(concat("the ", logger->name(), " logger failed, and the run goes on: ", error.what()));
    };
    // Narrower than std::exception, which a front end's request to exit also is.
    try {
      action(*logger);
    } catch (const std::runtime_error& error) {
      complain(error);
    } catch (const std::logic_error& error) {
      complain(error);
    }
  }
}

}  // namespace nt
