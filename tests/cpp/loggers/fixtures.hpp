#pragma once

#include <ATen/ops/ones.h>

#include "helpers.hpp"
#include "nshtrainer/data/tensor_loader.hpp"
#include "nshtrainer/nn/module.hpp"
#include "nshtrainer/optim/sgd.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt::test {

/// Logs `count`: half the batch's index.
class Counting : public Module<NoHparams, Example> {
 public:
  StepOutput training_step(const Example& batch, int64_t index) override {
    log("count", static_cast<double>(index) / 2, {.prog_bar = true});
    each_step();
    return batch.data.mm(weight_).sum();
  }
  Optimizers configure_optimizers() override {
    return OptimizerConfig(SGDConfig{.lr = 0.01}).create(parameters());
  }

  std::function<void()> each_step = [] {};

 private:
  at::Tensor weight_ = register_parameter("weight", at::ones({2, 1}));
};

/// A quiet run of one epoch, named `run`, that logs every step.
inline TrainerConfig config_in(const std::filesystem::path& folder) {
  return {.id = "run",
          .directory = {.project_root = folder},
          .lr_monitor = std::nullopt,
          .log_epoch = std::nullopt,
          .max_epochs = 1,
          .log_every_n_steps = 1,
          .enable_progress_bar = false,
          .enable_model_summary = false};
}

/// Trains on this many batches.
inline void fit(Trainer& trainer, int64_t batches, std::function<void()> each_step = [] {}) {
  Counting model;
  model.each_step = std::move(each_step);
  TensorLoader loader(at::ones({batches, 2}), at::ones({batches}), {.batch_size = 1});
  trainer.fit(model, loader);
}

}  // namespace nt::test
