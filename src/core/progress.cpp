#include "nshtrainer/core/progress.hpp"

namespace nt {

void Progress::describe(Fields<Progress>& f) {
  using P = Progress;
  f.add("epochs", &P::epochs, "Whole epochs.").at_least(0);
  f.add("batches", &P::batches, "Training batches of the current epoch.").at_least(0);
  f.add("total_batches", &P::total_batches, "Training batches of all epochs.").at_least(0);
  f.add("updates", &P::updates, "Accumulation windows; the loggers' step.").at_least(0);
  f.add("global_step", &P::global_step, "Steps of all optimizers.").at_least(0);
  f.add("skipped_steps", &P::skipped_steps, "Steps that overflow cancelled.").at_least(0);
  f.add("validation_batches", &P::validation_batches, "Validation batches, by loader.");
  f.add("test_batches", &P::test_batches, "Test batches, by loader.");
  f.add("phase", &P::phase, "Where the fit loop stands.");
  f.add("cut_short", &P::cut_short, "Whether the fit ended inside an epoch.");
}

}  // namespace nt
