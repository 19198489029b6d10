#include "nshtrainer/core/timers.hpp"

namespace nt {
namespace {

constexpr std::array kStages = {Stage::train, Stage::validate, Stage::test, Stage::predict};

}  // namespace

void Timers::start(Stage stage) {
  timers_[stage].start = Moment();
  timers_[stage].end.reset();
}

void Timers::stop(Stage stage) { timers_[stage].end = Moment(); }

Duration Timers::elapsed(Stage stage) const {
  const Timer& timer = timers_[stage];
  if (!timer.start) return timer.restored;
  return timer.restored + ((timer.end ? timer.end->steady : Clock::now()) - timer.start->steady);
}

Value Timers::state_dict() const {
  Dict seconds;
  for (const Stage stage : kStages) seconds[name_of(stage)] = elapsed(stage).count();
  return seconds;
}

void Timers::load_state_dict(const Value& state) {
  for (const Stage stage : kStages) {
    timers_[stage] = {.restored = Duration(state.at(name_of(stage)).as_double())};
  }
}

}  // namespace nt
