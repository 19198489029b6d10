#pragma once

#include <optional>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Reports how long each epoch of each stage took. A training epoch includes its validation.
class NT_API EpochTimerCallback : public Callback {
 public:
  void on_train_epoch_start(Run& run) override;
  void on_validation_epoch_start(Run&) override { restart(Stage::validate); }
  void on_test_epoch_start(Run&) override { restart(Stage::test); }
  void on_predict_epoch_start(Run&) override { restart(Stage::predict); }
  void on_train_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) override {
    ++laps_[Stage::train].batches;
  }
  void on_validation_batch_end(Run&, const StepOutput&, const Batch&,
                               const BatchPosition&) override {
    ++laps_[Stage::validate].batches;
  }
  void on_test_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) override {
    ++laps_[Stage::test].batches;
  }
  void on_predict_batch_end(Run&, const StepOutput&, const Batch&, const BatchPosition&) override {
    ++laps_[Stage::predict].batches;
  }
  void on_train_epoch_end(Run& run) override { finish(run, Stage::train); }
  void on_validation_epoch_end(Run& run) override { finish(run, Stage::validate); }
  void on_test_epoch_end(Run& run) override { finish(run, Stage::test); }
  void on_predict_epoch_end(Run& run) override { finish(run, Stage::predict); }
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;

 private:
  struct Lap {
    Duration banked{};
    std::optional<Clock::time_point> started;
    int64_t batches = 0;

    Duration elapsed() const {
      return started ? banked + Duration(Clock::now() - *started) : banked;
    }
  };

  void restart(Stage stage) { laps_[stage] = {.started = Clock::now()}; }
  void finish(const Run& run, Stage stage);

  PerStage<Lap> laps_;
};

/// Reports how long each epoch took.
struct NT_API EpochTimerCallbackConfig {
  /// Builds the callback.
  static std::shared_ptr<Callback> create(const RunSettings& settings);
  static void describe(Fields<EpochTimerCallbackConfig>& f);
};

}  // namespace nt
