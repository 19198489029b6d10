#include "nshtrainer/callbacks/interval.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

IntervalCallback::IntervalCallback(std::function<void(Run&)> function, IntervalOptions options)
    : function_(std::move(function)), options_(std::move(options)) {
  if (options_.interval < 1) throw UsageError("a callback's interval must be at least 1");
}

void IntervalCallback::on_train_batch_start(Run& run, const Batch&, const BatchPosition&) {
  fire(run, Interval::step);
}

void IntervalCallback::on_validation_batch_start(Run& run, const Batch&, const BatchPosition&) {
  fire(run, Interval::step);
}

void IntervalCallback::on_test_batch_start(Run& run, const Batch&, const BatchPosition&) {
  fire(run, Interval::step);
}

void IntervalCallback::on_predict_batch_start(Run& run, const Batch&, const BatchPosition&) {
  fire(run, Interval::step);
}

void IntervalCallback::fire(Run& run, Interval unit) const {
  if (unit != options_.unit || !options_.stages.contains(*run.stage())) return;
  const int64_t count = unit == Interval::step ? run.global_step() : run.current_epoch();
  if (count % options_.interval == 0 && (count > 0 || !options_.skip_first)) function_(run);
}

}  // namespace nt
