#include "nshtrainer/callbacks/epoch_timer.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr std::array kTimedStages = {Stage::train, Stage::validate, Stage::test, Stage::predict};

}  // namespace

void EpochTimerCallback::on_train_epoch_start(Run& run) {
  const bool resumes_epoch = run.progress().batches > 0;
  if (!resumes_epoch) laps_[Stage::train] = {};
  laps_[Stage::train].started = Clock::now();
}

void EpochTimerCallback::finish(const Run& run, Stage stage) {
  Lap& lap = laps_[stage];
  lap = {.banked = lap.elapsed(), .batches = lap.batches};
  inform(concat(run.sanity_checking() ? "the sanity check"
                                      : concat(short_name(stage), " epoch ", run.current_epoch()),
                " took ", format_number(lap.banked.count(), ".2f"), " s for ", lap.batches,
                lap.batches == 1 ? " batch" : " batches"));
}

Value EpochTimerCallback::state_dict() const {
  Dict seconds;
  Dict batches;
  for (const Stage stage : kTimedStages) {
    seconds[short_name(stage)] = laps_[stage].elapsed().count();
    batches[short_name(stage)] = laps_[stage].batches;
  }
  return Dict{{"elapsed_time", std::move(seconds)}, {"total_batches", std::move(batches)}};
}

void EpochTimerCallback::load_state_dict(const Value& state) {
  for (const Stage stage : kTimedStages) {
    const Value* seconds = state.at("elapsed_time").find(short_name(stage));
    const Value* batches = state.at("total_batches").find(short_name(stage));
    laps_[stage] = {.banked = Duration(seconds != nullptr ? seconds->as_double() : 0),
                    .batches = batches != nullptr ? batches->as_int() : 0};
  }
}

std::shared_ptr<Callback> EpochTimerCallbackConfig::create(const RunSettings&) {
  return std::make_shared<EpochTimerCallback>();
}

void EpochTimerCallbackConfig::describe(Fields<EpochTimerCallbackConfig>& f) {
  f.tag("epoch_timer");
  f.doc("Reports how long each epoch took.");
}

}  // namespace nt
