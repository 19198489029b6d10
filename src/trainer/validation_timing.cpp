#include "trainer/validation_timing.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void ValidationTiming::check() const {
  if (state_.batch_counts[Stage::validate].empty()) return;
  const Schedule& schedule = state_.schedule;
  const std::optional<int64_t> epoch_length = state_.batch_counts[Stage::train].at(0);
  const auto* batches = std::get_if<int64_t>(&schedule.val_check_interval);
  if (batches != nullptr && epoch_length && *batches > *epoch_length &&
      schedule.check_val_every_n_epoch) {
    throw UsageError(concat("val_check_interval is ", *batches, ", but an epoch has ",
                            *epoch_length,
                            " batches; lower it, or set check_val_every_n_epoch to null"));
  }
  const auto* fraction = std::get_if<double>(&schedule.val_check_interval);
  if (fraction != nullptr && *fraction != 1 && !epoch_length) {
    throw UsageError(concat("val_check_interval is ", *fraction,
                            ", but the training loader has no ",
                            "length; give a number of batches"));
  }
}

bool ValidationTiming::in_this_epoch() const {
  return !state_.batch_counts[Stage::validate].empty() &&
         (state_.progress.epochs + 1) % state_.schedule.check_val_every_n_epoch.value_or(1) == 0;
}

bool ValidationTiming::due() const {
  if (!in_this_epoch()) return false;
  const Schedule& schedule = state_.schedule;
  if (const auto* time = std::get_if<Duration>(&schedule.val_check_interval)) {
    return run_.now() - last_validation_ >= *time;
  }
  int64_t interval = 0;
  if (const auto* fraction = std::get_if<double>(&schedule.val_check_interval)) {
    if (*fraction == 1) return state_.last_batch;
    const auto epoch_length = static_cast<double>(state_.batch_counts[Stage::train][0].value());
    interval = static_cast<int64_t>(epoch_length * *fraction);
  } else {
    interval = std::get<int64_t>(schedule.val_check_interval);
  }
  return batches_counted() % std::max<int64_t>(interval, 1) == 0;
}

int64_t ValidationTiming::batches_counted() const {
  const Progress& progress = state_.progress;
  return state_.schedule.check_val_every_n_epoch ? progress.batches : progress.total_batches;
}

}  // namespace nt
