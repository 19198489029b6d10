#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Keeps an exponential moving average of the weights, and validates and tests with it.
struct NT_API EMACallbackConfig {
  double decay = unset;
  bool validate_original_weights = false;
  int64_t every_n_steps = 1;
  bool cpu_offload = false;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<EMACallbackConfig>& f);
};

/// Averages the parameters that optimizers step. A checkpoint's `state_dict` holds the weights that
/// validation uses, and this callback's state holds the other set.
class NT_API EMACallback : public Callback {
 public:
  explicit EMACallback(const EMACallbackConfig& config);

  /// The averages, by parameter name; empty before the first update.
  NamedTensors averages() const;
  /// Gives the model the averaged weights, until a matching `restore_weights`.
  void apply_averages(Run& run);
  /// Gives the model back the weights that it trains with.
  void restore_weights();

  void setup(Run& run, Entry) override;
  void teardown(Run&, Entry) override { end_evaluation(); }
  void on_exception(Run& run, const std::exception_ptr&) override;
  void on_before_optimizer_step(Run& run, Optimizer& optimizer) override;
  void on_train_batch_end(Run& run, const StepOutput&, const Batch&, const BatchPosition&) override;
  void on_train_epoch_end(Run& run) override { settle(run); }
  void on_validation_start(Run& run) override { start_evaluation(run); }
  void on_validation_end(Run&) override { end_evaluation(); }
  void on_test_start(Run& run) override { start_evaluation(run); }
  void on_test_end(Run&) override { end_evaluation(); }
  void on_save_checkpoint(Run& run, Dict& checkpoint) override;
  void on_load_checkpoint(Run& run, Dict&) override;
  std::string state_key() const override { return "EMACallback"; }
  Value state_dict() const override { return saved_state(); }
  void load_state_dict(const Value& state) override;

 private:
  struct Slot {
    std::string name;
    at::Tensor parameter;
    at::Tensor average;
    at::Tensor original;  // Defined while the model has the averages.
  };
  // An optimizer step that has been announced, and that may yet be cancelled.
  struct Step {
    size_t optimizer = 0;
    std::vector<at::Tensor> parameters;
    int64_t global_step = 0;
    int64_t skipped_steps = 0;
  };

  void track(Run& run, const std::vector<at::Tensor>& parameters);
  void add_slot(const std::string& name, const at::Tensor& parameter, const at::Tensor& average);
  at::TensorOptions home_of(const at::Tensor& parameter) const;
  void settle(const Run& run);
  void blend(const std::vector<at::Tensor>& parameters);
  void start_evaluation(Run& run);
  void end_evaluation();
  void swap_in();
  void restore_fully();
  void forget();
  Dict saved_state() const;

  EMACallbackConfig config_;
  std::vector<Slot> slots_;
  std::map<const void*, size_t> slot_of_;
  std::vector<int64_t> steps_;  // Taken by each optimizer.
  std::optional<Step> pending_;
  int64_t swaps_ = 0;
  bool evaluating_ = false;  // Whether one of those swaps is this callback's own.
  NamedTensors parameters_;  // The model's, for `load_state_dict`.
  bool predicting_ = false;
};

}  // namespace nt
