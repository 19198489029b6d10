#include "nshtrainer/core/run.hpp"

#include "nshtrainer/core/gradients.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

int64_t Run::current_epoch() const {
  const Progress& progress = state_.progress;
  return progress.epochs + (progress.cut_short && progress.phase == Phase::between_epochs);
}

Model& Run::model() const {
  const auto model = state_.model.lock();
  if (!model) throw UsageError("the trainer has no model; pass one to an entry point first");
  return *model;
}

bool Run::is_logging_step() const {
  const int64_t interval = state_.schedule.log_every_n_steps;
  return interval > 0 && ((state_.progress.updates + 1) % interval == 0 || stopping());
}

Clock::time_point Run::now() const {
  return collectives().connected() ? state_.agreed_time : Clock::now();
}

bool Run::stopping() const {
  return collectives().connected() ? state_.stop_agreed : stop_requested();
}

bool Run::may_stop() const {
  const Progress& progress = state_.progress;
  const bool epoch_is_over = state_.last_batch && progress.phase >= Phase::batch_trained;
  return progress.epochs + epoch_is_over >= state_.schedule.min_epochs &&
         progress.global_step >= state_.schedule.min_steps;
}

void Run::clip_gradients(Optimizer& optimizer, const Clipping& clipping) const {
  precision().unscale(optimizer);
  nt::clip_gradients(optimizer.parameters(), clipping, strategy());
}

}  // namespace nt
