#include "nshtrainer/callbacks/checkpoint/standard.hpp"

#include <algorithm>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// A number that grows with each batch trained on, and each change that a hook makes to a weight.
int64_t count_changes(Run& run) {
  int64_t changes = run.progress().total_batches;
  for (const auto& [name, parameter] : run.model().parameter_list()) {
    if (!parameter.is_inference()) changes += parameter._version();
  }
  return changes;
}

}  // namespace

BestCheckpointCallback::BestCheckpointCallback(CheckpointOptions options, MetricConfig metric)
    : CheckpointBase(std::move(options)), metric_(std::move(metric)) {
  options_.ranking = by_metric(metric_);
}

void BestCheckpointCallback::on_validation_end(Run& run) {
  if (!may_save(run)) return;
  awaits_epoch_end_ = ends_epoch(run);
  if (!awaits_epoch_end_) judge(run);
}

void BestCheckpointCallback::on_train_epoch_end(Run& run) {
  if (std::exchange(awaits_epoch_end_, false) || run.batch_counts(Stage::validate).empty())
    judge(run);
}

void BestCheckpointCallback::judge(Run& run) {
  if (run.metrics().callback_metrics().contains(metric_.monitor)) {
    save_checkpoints(run);
  } else if (may_save(run) && run.is_global_zero() && !std::exchange(warned_, true)) {
    warn(concat("no best checkpoint is kept while ", in_quotes(metric_.monitor), " is not logged"));
  }
}

void LastCheckpointCallback::on_train_start(Run& run) {
  saved_at_ = run.now();
  saved_changes_ = kept_.empty() ? -1 : count_changes(run);
}

void LastCheckpointCallback::on_train_batch_end(Run& run, const StepOutput&, const Batch&,
                                                const BatchPosition&) {
  if (interval_ && run.now() - saved_at_ >= *interval_) save(run);
}

void LastCheckpointCallback::on_validation_end(Run& run) {
  if (!ends_epoch(run)) save(run);
}

// This is the first hook to follow all of the model's own.
void LastCheckpointCallback::teardown(Run& run, Entry) {
  if (may_save(run) && run.collectives().decide(count_changes(run) != saved_changes_)) save(run);
}

void LastCheckpointCallback::on_exception(Run& run, const std::exception_ptr& error) {
  if (interruption_in(error)) save(run);
}

void LastCheckpointCallback::save(Run& run) {
  if (!may_save(run)) return;
  save_checkpoints(run);
  saved_at_ = run.now();
  saved_changes_ = count_changes(run);
}

void OnExceptionCheckpointCallback::on_exception(Run& run, const std::exception_ptr&) {
  if (!run.checkpoints().ready()) return;
  constexpr size_t kUpToSeconds = 19;
  std::string time = format_timestamp().substr(0, kUpToSeconds);
  std::ranges::replace(time, 'T', '_');
  std::ranges::replace(time, ':', '-');
  run.checkpoints().request({folder_ / safe_file_name(concat(stem_, '_', time, ".ckpt"))}, false);
}

}  // namespace nt
