#pragma once

#include "fashion_mnist_data.hpp"
#include "nshtrainer/nshtrainer.hpp"

namespace fashion_mnist {

struct ClassifierConfig {
  int64_t hidden = 256;
  nt::OptimizerConfig optimizer = nt::AdamWConfig{.lr = 1e-3};
  nt::LRSchedulerConfig lr_scheduler = nt::LinearWarmupCosineDecayLRSchedulerConfig{
      .warmup_duration = nt::StepsConfig{100}, .max_duration = nt::EpochsConfig{8}};

  static void describe(nt::Fields<ClassifierConfig>& f) {
    f.add("hidden", &ClassifierConfig::hidden, "Width of the first hidden layer.").at_least(2);
    f.add("optimizer", &ClassifierConfig::optimizer, "How the weights are updated.");
    f.add("lr_scheduler", &ClassifierConfig::lr_scheduler, "How the learning rate changes.");
  }
};

/// The twin of the one in fashion_mnist.py: either loads the other's checkpoints.
class Classifier : public nt::Module<ClassifierConfig, nt::Example> {
 public:
  explicit Classifier(const ClassifierConfig& config)
      : Module(config),
        net_(register_module("net", nt::MLP({784, config.hidden, config.hidden / 2, 10},
                                            {.nonlinearity = nt::ReLUNonlinearityConfig{}}))) {}

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    const auto loss = at::cross_entropy_loss(net_->forward(batch.data), batch.target);
    log("train/loss", loss, {.prog_bar = true});
    return loss;
  }

  void validation_step(const nt::Example& batch, int64_t) override {
    log("val/acc", accuracy(batch), {.prog_bar = true});
  }

  void test_step(const nt::Example& batch, int64_t) override { log("test/acc", accuracy(batch)); }

  nt::Value predict_step(const nt::Example& batch, int64_t) override {
    return net_->forward(batch.data).argmax(1);
  }

  nt::Optimizers configure_optimizers() override {
    const auto optimizer = hparams().optimizer.create(parameters());
    return {optimizer, {hparams().lr_scheduler.create(optimizer, run())}};
  }

 private:
  at::Tensor accuracy(const nt::Example& batch) {
    return net_->forward(batch.data).argmax(1).eq(batch.target).to(at::kFloat).mean();
  }

  nt::MLP net_;
};

/// What the command line sets.
struct Experiment {
  std::filesystem::path data = kDefaultFolder;
  ClassifierConfig model;
  nt::TrainerConfig trainer = {
      .seed = 0, .primary_metric = nt::MetricConfig{"val/acc", nt::Mode::max}, .max_epochs = 8};

  static void describe(nt::Fields<Experiment>& f) {
    f.add("data", &Experiment::data, "The folder with Fashion-MNIST's four .gz files.");
    f.add("model", &Experiment::model, "The classifier.");
    f.add("trainer", &Experiment::trainer, "The run.");
  }
};

}  // namespace fashion_mnist
