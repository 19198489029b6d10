#pragma once

#include <exception>

#include "nshtrainer/core/batch.hpp"
#include "nshtrainer/core/stage.hpp"

namespace nt {

class Optimizer;
class Run;

/// The points of a run that callbacks and models both see. Callbacks see each one first.
class NT_API Hooks {
 public:
  virtual ~Hooks() = default;

  /// An entry point begins; a checkpoint is not yet loaded.
  virtual void setup(Run&, Entry) {}
  /// An entry point has finished without an error.
  virtual void teardown(Run&, Entry) {}

  /// A fit begins, with its optimizers made.
  virtual void on_fit_start(Run&) {}
  /// A fit ends.
  virtual void on_fit_end(Run&) {}

  /// Training begins, after the sanity check.
  virtual void on_train_start(Run&) {}
  /// Training ends.
  virtual void on_train_end(Run&) {}
  /// A training epoch begins.
  virtual void on_train_epoch_start(Run&) {}
  /// A training epoch ends, after its validation.
  virtual void on_train_epoch_end(Run&) {}
  /// A batch is about to be trained on.
  virtual void on_train_batch_start(Run&, const Batch&, const BatchPosition&) {}
  /// A batch has been trained on.
  virtual void on_train_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) {}

  /// The previous update's gradients are about to be dropped.
  virtual void on_before_zero_grad(Run&, Optimizer&) {}
  /// Backward is about to run from this loss.
  virtual void on_before_backward(Run&, const at::Tensor&) {}
  /// Backward has run; the gradients may be partial and may carry the loss scale.
  virtual void on_after_backward(Run&) {}
  /// The gradients are complete and unscaled, and not yet clipped.
  virtual void on_before_optimizer_step(Run&, Optimizer&) {}

  /// Validation begins.
  virtual void on_validation_start(Run&) {}
  /// Validation ends, with its metrics logged.
  virtual void on_validation_end(Run&) {}
  /// The first validation batch is next.
  virtual void on_validation_epoch_start(Run&) {}
  /// The last validation batch has run; metrics may still be logged.
  virtual void on_validation_epoch_end(Run&) {}
  /// A batch is about to be validated on.
  virtual void on_validation_batch_start(Run&, const Batch&, const BatchPosition&) {}
  /// A batch has been validated on.
  virtual void on_validation_batch_end(Run&, const StepOutput&, const Batch&,
                                       const BatchPosition&) {}

  /// Testing begins.
  virtual void on_test_start(Run&) {}
  /// Testing ends, with its metrics logged.
  virtual void on_test_end(Run&) {}
  /// The first test batch is next.
  virtual void on_test_epoch_start(Run&) {}
  /// The last test batch has run; metrics may still be logged.
  virtual void on_test_epoch_end(Run&) {}
  /// A batch is about to be tested on.
  virtual void on_test_batch_start(Run&, const Batch&, const BatchPosition&) {}
  /// A batch has been tested on.
  virtual void on_test_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) {}

  /// Prediction begins.
  virtual void on_predict_start(Run&) {}
  /// Prediction ends.
  virtual void on_predict_end(Run&) {}
  /// The first prediction batch is next.
  virtual void on_predict_epoch_start(Run&) {}
  /// The last prediction batch has run.
  virtual void on_predict_epoch_end(Run&) {}
  /// A batch is about to be predicted.
  virtual void on_predict_batch_start(Run&, const Batch&, const BatchPosition&) {}
  /// A batch has been predicted.
  virtual void on_predict_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) {}

  /// A checkpoint is about to be written, and may be changed.
  virtual void on_save_checkpoint(Run&, Dict&) {}
  /// A checkpoint is about to be restored, and may be changed.
  virtual void on_load_checkpoint(Run&, Dict&) {}
};

}  // namespace nt
