#pragma once

#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>

#include <functional>

#include "helpers.hpp"
#include "nshtrainer/callbacks/callbacks.hpp"
#include "nshtrainer/data/tensor_loader.hpp"
#include "nshtrainer/optim/sgd.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt::test {

/// One weight, which starts at 1. The loss is the weight times the batch's sum, so that sum is the
/// gradient, and every result can be worked out by hand.
struct OneWeight : Model {
  at::Tensor weight = at::ones({1}, at::kDouble).requires_grad_();
  /// The `score` that each validation logs; by default, the weight.
  std::vector<double> scores;
  std::vector<double> validated_weights;
  double uses = 1;
  std::function<void(Run&)> in_step;
  std::function<std::vector<ScheduledLR>(std::shared_ptr<Optimizer>)> schedulers;

  double value() const { return weight.item<double>(); }

  StepOutput run_step(Stage stage, const Batch& batch, const BatchPosition&) override {
    if (in_step) in_step(run());
    const at::Tensor product = weight * batch.get<Example>().data;
    StepOutput output(product.sum());
    output.data = product.detach();
    if (stage == Stage::validate || stage == Stage::test) {
      log("score", scores.empty() ? value() : scores.at(validated_weights.size()));
      validated_weights.push_back(value());
    }
    return output;
  }
  Optimizers configure_optimizers() override {
    const auto optimizer = OptimizerConfig(SGDConfig{.lr = 0.5}).create({weight});
    return {optimizer, schedulers ? schedulers(optimizer) : std::vector<ScheduledLR>()};
  }
  std::vector<std::pair<at::Tensor, double>> shared_parameters() const override {
    return {{weight, uses}};
  }
  NamedTensors parameter_list() const override { return {{"weight", weight}}; }
  std::vector<at::Tensor> buffer_list() const override { return {}; }
  std::vector<Layer> layers() const override { return {}; }
  Value state_dict() const override { return Dict{{"weight", weight.detach()}}; }
  void load_state_dict(const Value& state) override {
    weight.detach().copy_(as_tensor(state.at("weight")));
  }
  void place(const Placement&) override {}
  void enter_evaluation(Stage) override {}
  void leave_evaluation(Stage) override {}
};

/// Batches of these numbers.
inline TensorLoader numbers(const std::vector<double>& values, int64_t batch_size = 1) {
  const at::Tensor data = at::tensor(values, at::kDouble);
  return {data, data, {.batch_size = batch_size}};
}

/// Keeps each metric's values.
struct Series final : Logger {
  std::map<std::string, std::vector<double>> values;

  std::string name() const override { return "series"; }
  void log_hyperparams(const Value&) override {}
  void log_metrics(const Numbers& metrics, int64_t) override {
    for (const auto& [name, value] : metrics) values[name].push_back(value);
  }
};

/// A quiet run of one epoch that logs every step.
class CallbackTest : public ::testing::Test {
 protected:
  Trainer& make_trainer(Callbacks given = {}) {
    return trainer.emplace(config, Components{.callbacks = std::move(given), .loggers = {series}});
  }
  void fit(const std::vector<double>& gradients, Callbacks given = {}) {
    make_trainer(std::move(given)).fit(model, numbers(gradients), numbers({0}));
  }
  const std::vector<double>& logged(const std::string& name) { return series->values[name]; }

  TempFolder folder;
  Captured captured;
  TrainerConfig config{.directory = {.project_root = folder.path()},
                       .loggers = std::vector<LoggerConfig>(),
                       .max_epochs = 1,
                       .num_sanity_val_steps = 0,
                       .log_every_n_steps = 1,
                       .enable_progress_bar = false,
                       .enable_model_summary = false};
  OneWeight model;
  std::shared_ptr<Series> series = std::make_shared<Series>();
  std::optional<Trainer> trainer;
};

}  // namespace nt::test
