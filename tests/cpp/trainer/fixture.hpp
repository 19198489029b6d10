#pragma once

#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <functional>
#include <numeric>

#include "helpers.hpp"
#include "nshtrainer/data/tensor_loader.hpp"
#include "nshtrainer/nn/module.hpp"
#include "nshtrainer/optim/sgd.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt::test {

/// One weight, and a loss whose gradient is the mean of the batch. Tests replace any part.
class Probe : public Module<NoHparams, Example> {
 public:
  using Module::Module;

  StepOutput training_step(const Example& batch, int64_t index) override {
    seen.push_back(batch.data.flatten()[0].item<double>());
    return train ? train(batch, index) : StepOutput((weight * batch.data).mean());
  }
  void validation_step(const Example& batch, int64_t) override {
    validate ? validate(batch) : log("val/loss", batch.data.mean());
  }
  Value predict_step(const Example& batch, int64_t) override { return batch.data * 2; }
  Optimizers configure_optimizers() override {
    const auto optimizer = SGDConfig{.lr = 1}.create({{parameters()}});
    return configure ? configure(optimizer) : Optimizers(optimizer);
  }
  bool automatic_optimization() const override { return automatic; }

  double value() const { return weight.item<double>(); }

  at::Tensor weight = register_parameter("weight", at::zeros({1}));
  std::function<StepOutput(const Example&, int64_t)> train;
  std::function<void(const Example&)> validate;
  std::function<Optimizers(const std::shared_ptr<Optimizer>&)> configure;
  bool automatic = true;
  /// The first value of each training batch.
  std::vector<double> seen;
};

/// A scheduler that gives the rates of a list in turn.
class ListedRates : public Scheduler {
 public:
  ListedRates(std::shared_ptr<Optimizer> optimizer, std::vector<double> rates)
      : optimizer_(std::move(optimizer)), rates_(std::move(rates)) {
    optimizer_->set_option(0, "lr", rates_[0]);
  }
  void step(std::optional<double>) override {
    optimizer_->set_option(0, "lr", rates_.at(++steps_));
  }
  Value state_dict() const override { return steps_; }
  void load_state_dict(const Value& state) override { steps_ = state.as_int(); }

 private:
  std::shared_ptr<Optimizer> optimizer_;
  std::vector<double> rates_;
  int64_t steps_ = 0;
};

/// Runs a function after each training batch.
struct AfterBatch : Callback {
  explicit AfterBatch(std::function<void(nt::Run&)> function) : action(std::move(function)) {}
  void on_train_batch_end(nt::Run& run, const StepOutput&, const Batch&,
                          const BatchPosition&) override {
    action(run);
  }
  std::function<void(nt::Run&)> action;
};

inline TensorLoader values(const std::vector<float>& data, const BatchOptions& options = {}) {
  return {at::tensor(data), at::tensor(data), options};
}

inline std::vector<float> range(int count) {
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

class TrainerTest : public ::testing::Test {
 protected:
  /// The config with its files in this test's folder, for one epoch unless it says otherwise.
  TrainerConfig local(TrainerConfig config = {}) const {
    config.id = config.id.value_or("run");
    config.log_epoch.reset();
    config.directory.project_root = folder_.path();
    if (!config.max_epochs && config.max_steps < 0) config.max_epochs = 1;
    return config;
  }
  std::filesystem::path checkpoints(const std::string& id = "run") const {
    return folder_.path() / "nshtrainer_logs" / id / "checkpoint";
  }
  static Components after_batch(std::function<void(nt::Run&)> action) {
    return {.callbacks = {std::make_shared<AfterBatch>(std::move(action))}};
  }

  TempFolder folder_;
  Captured captured_;
  Probe model_;
};

}  // namespace nt::test
