#pragma once

#include <array>
#include <vector>

#include "nshtrainer/core/callback.hpp"

namespace nt {

/// When predictions are written.
enum class WriteInterval { batch, epoch, batch_and_epoch };

/// The intervals' names.
constexpr std::array<const char*, 3> enum_names(WriteInterval) {
  return {"batch", "epoch", "batch_and_epoch"};
}

/// What one loader's batches gave, in order.
struct LoaderPredictions {
  List predictions;
  /// Each batch's dataset indices, which are empty if they are unknown.
  std::vector<std::vector<int64_t>> batch_indices;
};

/// The base of callbacks that store predictions. Override the methods that the interval needs.
class NT_API BasePredictionWriter : public Callback {
 public:
  explicit BasePredictionWriter(WriteInterval interval = WriteInterval::batch)
      : interval_(interval) {}

  /// Stores one batch's prediction; `run.batch_indices()` gives its samples.
  virtual void write_on_batch_end(Run& run, const Value& prediction, const Batch& batch,
                                  const BatchPosition& position);
  /// Stores every loader's predictions.
  virtual void write_on_epoch_end(Run& run, const std::vector<LoaderPredictions>& loaders);

  void on_predict_batch_end(Run& run, const StepOutput& output, const Batch& batch,
                            const BatchPosition& position) override;
  void on_predict_epoch_end(Run& run) override;
  void on_exception(Run&, const std::exception_ptr&) override { gathered_.clear(); }

 private:
  WriteInterval interval_;
  std::vector<LoaderPredictions> gathered_;
};

}  // namespace nt
