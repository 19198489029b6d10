#include "trainer/fit_loop.hpp"

#include <c10/core/GradMode.h>

#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/evaluation_loop.hpp"
#include "trainer/schedulers.hpp"

namespace nt {

void FitLoop::run() {
  if (resumed_.is_null()) {
    // A second fit starts a new epoch, however the first one ended.
    progress_.epochs += progress_.cut_short || progress_.phase == Phase::epoch_ending;
    progress_.batches = 0;
    progress_.cut_short = false;
    progress_.phase = Phase::between_epochs;
    check_sanity();
  }
  engine_.enter_stage(Stage::train);
  if (engine_.loaders(Stage::train).empty()) return;
  engine_.loaders(Stage::validate);
  validation_.check();

  const c10::AutoGradMode gradients_on(true);
  state_.timers.start(Stage::train);
  engine_.call({"on_train_start", LogRule::epoch_only}, &Hooks::on_train_start);
  engine_.consensus.confer();
  validation_.restart_clock();
  if (progress_.phase == Phase::between_epochs || progress_.phase == Phase::epoch_ending) {
    restore_running_state();
    if (progress_.phase == Phase::epoch_ending) finish_epoch();
  }
  const auto has_work_left = [&] {
    return progress_.phase >= Phase::batch_trained || updater_.accumulating();
  };
  if (reached_limit() && !has_work_left() && progress_.total_batches > 0 &&
      engine_.run.is_global_zero()) {
    inform(concat("the run has reached its limit at step ", progress_.global_step,
                  "; raise max_epochs or max_steps to train it further"));
  }
  while (!progress_.cut_short && (!reached_limit() || has_work_left())) run_epoch();
  engine_.call({"on_train_end"}, &Hooks::on_train_end);
  state_.timers.stop(Stage::train);
}

// It leaves no trace: not in the metrics, and not in the generators that shuffle the training data.
void FitLoop::check_sanity() {
  const int64_t batches = state_.schedule.num_sanity_val_steps;
  if (batches == 0 || !engine_.model.has_step(Stage::validate)) return;
  const Dict generators = engine_.generators.state(state_.device);
  if (!engine_.loaders(Stage::validate).empty()) {
    state_.sanity_checking = true;
    engine_.enter_stage(Stage::validate);
    engine_.call_callbacks({"on_sanity_check_start"}, &Callback::on_sanity_check_start);
    evaluate(engine_, {.most_batches = batches > 0 ? std::optional(batches) : std::nullopt});
    engine_.call_callbacks({"on_sanity_check_end"}, &Callback::on_sanity_check_end);
    state_.sanity_checking = false;
    state_.metrics.clear();
  }
  engine_.generators.restore(generators, state_.device);
}

bool FitLoop::reached_limit() const {
  const Schedule& schedule = state_.schedule;
  return out_of_data_ || (schedule.max_steps && progress_.global_step >= *schedule.max_steps) ||
         (schedule.max_epochs && progress_.epochs >= *schedule.max_epochs) ||
         (engine_.run.stopping() && engine_.run.may_stop());
}

void FitLoop::run_epoch() {
  const Profiled profiled("run_training_epoch", engine_.profiler);
  begin_pass();
  if (progress_.phase >= Phase::batch_trained) after_batch();
  while (!state_.last_batch) {
    if (!updater_.accumulating()) {
      engine_.consensus.throw_if_signalled();
      if (reached_limit()) break;
    }
    if (std::optional<Batch> batch = fetcher_->next()) {
      train_on(*batch);
      after_batch();
    } else {
      end_early_pass();
    }
  }
  end_epoch();
  finish_epoch();
  engine_.consensus.throw_if_signalled();
}

void FitLoop::begin_pass() {
  DataLoader& loader = engine_.loaders(Stage::train)[0];
  train_loader_ = &loader;
  if (resumed_.is_null()) {
    state_.last_batch = false;
  } else {
    engine_.generators.restore(resumed_.at("epoch_generators").as_dict(), state_.device);
  }
  epoch_generators_ = engine_.generators.state(state_.device);
  engine_.call({"on_train_epoch_start", LogRule::epoch_only}, &Hooks::on_train_epoch_start);
  state_.strategy->begin_pass(engine_.run, Stage::train);
  Pass pass = engine_.pass(Stage::train);
  pass.skip = progress_.batches;
  if (!resumed_.is_null()) {
    resume_pass(loader, pass);
    return;
  }
  pass_generators_ = engine_.generators.state(state_.device);
  start_fetching(loader, pass);
  progress_.phase = Phase::between_batches;
}

// Several ranks must learn of a stream's end at the update before it, so they read a window ahead.
void FitLoop::start_fetching(DataLoader& loader, const Pass& pass) {
  const bool shared = state_.collectives->connected();
  size_t look_ahead = loader.size() ? 0 : 1;
  if (shared && (look_ahead > 0 || !loader.size_is_exact())) {
    look_ahead = state_.schedule.accumulate_grad_batches + 1;
  }
  fetcher_.emplace(loader, state_.batch_counts[Stage::train][0], pass, look_ahead);
  if (!shared) return;
  engine_.consensus.set_data_ending(fetcher_->found_end().has_value());
  engine_.consensus.confer();
  agree_on_end_of_data();
}

void FitLoop::agree_on_end_of_data() {
  if (!engine_.consensus.data_ending()) return;
  for (const Value& end : state_.collectives->all_gather_object(to_value(fetcher_->found_end()))) {
    if (!end.is_null()) fetcher_->end_at(end.as_int());
  }
}

void FitLoop::train_on(Batch& batch) {
  const BatchPosition position{progress_.batches};
  progress_.phase = Phase::in_batch;
  state_.last_batch = fetcher_->done();
  if (state_.last_batch) fetcher_->finish();
  engine_.consensus.set_data_ending(fetcher_->found_end().has_value());
  engine_.take_batch(batch, position);
  engine_.call({"on_train_batch_start", LogRule::per_step}, &Hooks::on_train_batch_start, batch,
               position);

  const int64_t step = progress_.global_step + 1;
  const StepOutput output = updater_.train(batch, position);
  if (!updater_.accumulating()) agree_on_end_of_data();
  losses_.add(output.loss, step);
  ++progress_.batches;
  ++progress_.total_batches;
  if (!updater_.accumulating() && !updater_.last_update_cancelled()) {
    step_schedulers(engine_, Interval::step, progress_.batches, /*monitoring=*/false);
  }
  if (state_.last_batch) {
    step_schedulers(engine_, Interval::epoch, progress_.epochs + 1, /*monitoring=*/false);
  }
  progress_.phase = Phase::batch_trained;
  engine_.call({"on_train_batch_end", LogRule::per_step}, &Hooks::on_train_batch_end, output, batch,
               position);
  state_.metrics.set_batch(nullptr);
}

void FitLoop::after_batch() {
  const bool updated = !updater_.accumulating();
  if (progress_.phase == Phase::batch_trained) {
    const auto& max_time = state_.schedule.max_time;
    if (max_time && state_.timers.elapsed(Stage::train) >= *max_time) state_.should_stop = true;
    if (updated && engine_.run.is_logging_step()) {
      if (engine_.consensus.syncs_steps()) state_.metrics.synchronize();
      engine_.send(state_.metrics.take_step_values(), progress_.updates);
    }
    if (validation_.due()) validate(progress_.updates);
  }
  if (updated) {
    step_schedulers(engine_, Interval::step, validation_.batches_counted(), /*monitoring=*/true);
    ++progress_.updates;
  }
  progress_.phase = Phase::between_batches;
}

// The loader has run out unannounced, so what its last batch would have set off is done now.
void FitLoop::end_early_pass() {
  if (progress_.total_batches == 0) {
    throw UsageError("the train loader gave no batches; check its dataset");
  }
  if (progress_.batches == 0) {
    warn("the train loader gave no batches in this epoch, so the fit ends; an iterator lasts one");
    out_of_data_ = true;
    return;
  }
  if (state_.collectives->connected()) {
    throw UsageError("the train loader ended before its length, which would leave ranks waiting");
  }
  state_.last_batch = true;
  if (updater_.accumulating()) {
    updater_.flush({progress_.batches - 1});
    if (!updater_.last_update_cancelled()) {
      step_schedulers(engine_, Interval::step, progress_.batches, /*monitoring=*/false);
    }
    ++progress_.updates;
  }
  step_schedulers(engine_, Interval::epoch, progress_.epochs + 1, /*monitoring=*/false);
  if (validation_.due() && validated_at_ != progress_.total_batches)
    validate(progress_.updates - 1);
}

// A run saved during validation does all of it again when it resumes.
void FitLoop::validate(int64_t log_step) {
  const bool was_frozen = !frozen_.is_null();
  frozen_ = state_dict();
  if (!updater_.accumulating()) engine_.model.on_validation_model_zero_grad();
  const auto on_results = [&] {
    validated_at_ = progress_.total_batches;
    if (progress_.phase == Phase::batch_trained) progress_.phase = Phase::batch_validated;
    if (!was_frozen) frozen_ = {};
  };
  evaluate(engine_, {.log_step = log_step, .on_results = on_results});
  engine_.enter_stage(Stage::train);
  validation_.restart_clock();
}

void FitLoop::end_epoch() {
  if (!state_.last_batch) {
    // A run resumed with higher limits goes on with this epoch, as if it had never been wound up.
    frozen_ = state_dict();
    progress_.cut_short = true;
    if (engine_.run.stopping() && validation_.in_this_epoch() &&
        validated_at_ != progress_.total_batches) {
      validate(progress_.updates - 1);
    }
  }
  fetcher_.reset();
  losses_.check();
  state_.metrics.close_epoch();
  progress_.phase = Phase::epoch_ending;
  const HookSite site{"on_train_epoch_end", LogRule::epoch_only};
  const auto is_ordinary = [](const Callback& c) { return c.role() == Callback::Role::ordinary; };
  const InHook guard = engine_.in(site);
  engine_.call_some(site, &Hooks::on_train_epoch_end, is_ordinary);
  engine_.model.on_train_epoch_end(engine_.run);
  state_.metrics.synchronize();
  engine_.call_some(site, &Hooks::on_train_epoch_end, std::not_fn(is_ordinary));
  engine_.consensus.confer();
}

void FitLoop::finish_epoch() {
  engine_.send(state_.metrics.take_epoch_values(), std::max<int64_t>(progress_.updates - 1, 0));
  state_.metrics.reset_epoch();
  if (!progress_.cut_short) {
    step_schedulers(engine_, Interval::epoch, progress_.epochs + 1, /*monitoring=*/true);
    ++progress_.epochs;
    progress_.batches = 0;
  }
  progress_.phase = Phase::between_epochs;
}

}  // namespace nt
