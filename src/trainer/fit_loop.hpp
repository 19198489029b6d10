#pragma once

#include "trainer/fetcher.hpp"
#include "trainer/loss_watch.hpp"
#include "trainer/updater.hpp"
#include "trainer/validation_timing.hpp"

namespace nt {

/// The training loop. It can be saved at any `Phase`, and carries on from exactly there.
class FitLoop {
 public:
  FitLoop(Engine& engine, Updater& updater)
      : engine_(engine),
        state_(engine.state),
        progress_(state_.progress),
        updater_(updater),
        validation_(engine.run, state_) {}

  /// Runs the sanity check, and then trains until a limit is reached.
  void run();

  /// Everything besides weights and optimizers that an exact resume needs.
  Value state_dict() const;
  /// Makes `run` carry on from what `state_dict` gave.
  void load_state_dict(Value state);

 private:
  void check_sanity();
  bool reached_limit() const;
  void run_epoch();
  void begin_pass();
  void start_fetching(DataLoader& loader, const Pass& pass);
  void agree_on_end_of_data();
  void train_on(Batch& batch);
  void after_batch();
  void end_early_pass();
  void validate(int64_t log_step);
  void end_epoch();
  void finish_epoch();

  void restore_running_state();
  void resume_pass(DataLoader& loader, Pass pass);

  Engine& engine_;
  RunState& state_;
  Progress& progress_;
  Updater& updater_;
  ValidationTiming validation_;
  LossWatch losses_;
  const DataLoader* train_loader_ = nullptr;
  std::optional<Fetcher> fetcher_;
  /// The generators as `on_train_epoch_start` found them, for when a resumed run calls it again.
  Dict epoch_generators_;
  /// The generators as they were when the pass began, which decide its order.
  Dict pass_generators_;
  /// The `total_batches` after which validation last ran.
  int64_t validated_at_ = -1;
  bool out_of_data_ = false;
  /// The state that a resumed run has yet to take up.
  Value resumed_;
  /// The state to save in place of the live one, during work that a resumed run will redo or skip.
  Value frozen_;
};

}  // namespace nt
