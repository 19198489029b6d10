#pragma once

// Each list applies X to the names of the hooks that share one signature.

#define NT_STAGE_HOOKS(X, on) X(on##_start) X(on##_end) X(on##_epoch_start) X(on##_epoch_end)

/// Those that take only the run.
// clang-format off
#define NT_PLAIN_HOOKS(X)                                         \
  X(on_fit_start) X(on_fit_end) X(on_after_backward)              \
  NT_STAGE_HOOKS(X, on_train) NT_STAGE_HOOKS(X, on_validation)    \
  NT_STAGE_HOOKS(X, on_test) NT_STAGE_HOOKS(X, on_predict)
// clang-format on

#define NT_SANITY_HOOKS(X) X(on_sanity_check_start) X(on_sanity_check_end)

#define NT_ENTRY_HOOKS(X) X(setup) X(teardown)

#define NT_OPTIMIZER_HOOKS(X) X(on_before_zero_grad) X(on_before_optimizer_step)

#define NT_CHECKPOINT_HOOKS(X) X(on_save_checkpoint) X(on_load_checkpoint)

#define NT_BATCH_HOOKS(X, when) \
  X(on_train_batch_##when)      \
  X(on_validation_batch_##when) X(on_test_batch_##when) X(on_predict_batch_##when)
