// A small run with dropout, shuffling and a scheduler. regression.py is its twin.

#include <torch/nn/modules/batchnorm.h>

#include <csignal>
#include <iostream>

#include "nshtrainer/nshtrainer.hpp"

namespace {

struct Hparams {
  int64_t hidden = 8;
  bool batch_norm = false;
  int64_t signal = 0;
  int64_t signal_at_batch = -1;
  std::optional<int64_t> signal_rank;

  static void describe(nt::Fields<Hparams>& f) {
    f.add("hidden", &Hparams::hidden, "Width of the hidden layer.");
    f.add("batch_norm", &Hparams::batch_norm, "Normalize the input.");
    f.add("signal", &Hparams::signal, "The signal that the run sends itself; with 0, it throws.");
    f.add("signal_at_batch", &Hparams::signal_at_batch,
          "The batch, over all epochs, that sends it.");
    f.add("signal_rank", &Hparams::signal_rank, "The only rank that sends it.");
  }
};

nt::MLP network(const Hparams& hparams) {
  std::vector<torch::nn::AnyModule> first;
  if (hparams.batch_norm) first.emplace_back(torch::nn::BatchNorm1d(4));
  return nt::MLP({4, hparams.hidden, 1},
                 {.nonlinearity = nt::TanhNonlinearityConfig{}, .dropout = 0.2},
                 {.pre_layers = first});
}

class Regression : public nt::Module<Hparams, nt::Example> {
 public:
  explicit Regression(const Hparams& hparams)
      : Module(hparams), net_(register_module("net", network(hparams))) {}

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    const int64_t rank = run().ranks().global;
    if (run().progress().total_batches == hparams().signal_at_batch &&
        hparams().signal_rank.value_or(rank) == rank) {
      if (hparams().signal == 0) throw std::runtime_error("a bad batch");
      std::raise(static_cast<int>(hparams().signal));
    }
    const at::Tensor loss = at::mse_loss(net_->forward(batch.data), batch.target);
    log("loss", loss, {.on_epoch = true});
    return loss;
  }

  void validation_step(const nt::Example& batch, int64_t) override {
    log("val/loss", at::mse_loss(net_->forward(batch.data), batch.target));
  }

  nt::Optimizers configure_optimizers() override {
    const auto optimizer = nt::OptimizerConfig(nt::AdamWConfig{.lr = 0.01}).create(parameters());
    const nt::LRSchedulerConfig scheduler = nt::LinearWarmupCosineDecayLRSchedulerConfig{
        .warmup_duration = nt::StepsConfig{3}, .max_duration = nt::StepsConfig{40}};
    return {optimizer, {scheduler.create(optimizer, run())}};
  }

 private:
  nt::MLP net_;
};

struct Experiment {
  Hparams model;
  nt::TrainerConfig trainer;

  static void describe(nt::Fields<Experiment>& f) {
    f.add("model", &Experiment::model, "The model.");
    f.add("trainer", &Experiment::trainer, "The run.");
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const auto config = nt::parse_command_line<Experiment>(argc, argv).value();
  const at::Tensor x = at::arange(112, at::kFloat).sin().view({28, 4});
  const at::Tensor y = x.sum(1, /*keepdim=*/true);
  nt::Trainer trainer(config.trainer);
  Regression model(config.model);
  trainer.fit(model, nt::TensorLoader(x, y, {.batch_size = 4, .shuffle = true}),
              nt::TensorLoader(x, y, {.batch_size = 16}));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
