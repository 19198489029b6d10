#include "nshtrainer/callbacks/prediction_writer.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

void BasePredictionWriter::write_on_batch_end(Run&, const Value&, const Batch&,
                                              const BatchPosition&) {
  throw UsageError("a prediction writer that writes each batch must override write_on_batch_end");
}

void BasePredictionWriter::write_on_epoch_end(Run&, const std::vector<LoaderPredictions>&) {
  throw UsageError("a prediction writer that writes each epoch must override write_on_epoch_end");
}

void BasePredictionWriter::on_predict_batch_end(Run& run, const StepOutput& output,
                                                const Batch& batch, const BatchPosition& position) {
  if (interval_ != WriteInterval::epoch) write_on_batch_end(run, output.data, batch, position);
  if (interval_ == WriteInterval::batch) return;
  gathered_.resize(position.loader.value_or(0) + 1);
  gathered_.back().predictions.push_back(output.data);
  gathered_.back().batch_indices.push_back(run.batch_indices());
}

void BasePredictionWriter::on_predict_epoch_end(Run& run) {
  if (interval_ == WriteInterval::batch) return;
  // A rank's share of a small dataset may be empty.
  gathered_.resize(run.batch_counts(Stage::predict).size());
  write_on_epoch_end(run, std::exchange(gathered_, {}));
}

}  // namespace nt
