#pragma once

#include <torch/nn/module.h>

#include "nshtrainer/config/fields.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt {

/// A `torch::nn::Module` that the loop can run; the part of `nt::Module` that is not a template.
class NT_API ModuleBase : public torch::nn::Module, public Model {
 public:
  NamedTensors parameter_list() const override;
  std::vector<at::Tensor> buffer_list() const override { return buffers(); }
  std::vector<Layer> layers() const override;
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;
  void place(const Placement& placement) override;
  void enter_evaluation(Stage stage) override;
  void leave_evaluation(Stage stage) override;

 protected:
  /// Throws the UsageError for a step that is needed and not overridden.
  [[noreturn]] void missing_step(Stage stage) const;

 private:
  bool was_training_ = true;
  std::vector<std::pair<std::shared_ptr<torch::nn::Module>, bool>> saved_modes_;
};

/// The hyperparameters of a module that has none.
struct NoHparams {
  static void describe(Fields<NoHparams>&) {}
};

/// The base of a C++ model, with hyperparameters `Hparams` and batches of type `BatchType`.
template <Config Hparams, class BatchType>
class Module : public ModuleBase {
 public:
  /// Keeps a copy of the hyperparameters; throws a ConfigError if they are invalid.
  explicit Module(const Hparams& hparams = {}) : hparams_(validated(hparams)) {}

  /// The hyperparameters.
  const Hparams& hparams() const { return hparams_; }

  /// Computes a batch's loss.
  virtual StepOutput training_step(const BatchType&, int64_t) { missing_step(Stage::train); }
  /// Logs a validation batch's metrics.
  virtual void validation_step(const BatchType&, int64_t) { missing_step(Stage::validate); }
  /// Logs a test batch's metrics.
  virtual void test_step(const BatchType&, int64_t) { missing_step(Stage::test); }
  /// Predicts a batch: a tensor, or a list or dict of them.
  virtual Value predict_step(const BatchType&, int64_t) { missing_step(Stage::predict); }

  /// Which of the stage's loaders the running step's batch came from.
  int64_t dataloader_idx() const { return dataloader_idx_; }

  Value hyperparameters() const override { return to_public_value(hparams_); }

  StepOutput run_step(Stage stage, const Batch& batch, const BatchPosition& position) override {
    const auto& typed = batch.get<BatchType>();
    dataloader_idx_ = position.loader.value_or(0);
    StepOutput output;
    switch (stage) {
      case Stage::train: return training_step(typed, position.index);
      case Stage::validate: validation_step(typed, position.index); break;
      case Stage::test: test_step(typed, position.index); break;
      case Stage::predict: output.data = predict_step(typed, position.index); break;
    }
    return output;
  }

 private:
  Hparams hparams_;
  int64_t dataloader_idx_ = 0;
};

}  // namespace nt
