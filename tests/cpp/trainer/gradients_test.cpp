#include "nshtrainer/core/gradients.hpp"

#include <ATen/ops/linear.h>

#include "nshtrainer/plugins/precision.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

using Gradients = TrainerTest;

TrainerConfig with_loss_scale(TrainerConfig config = {}) {
  config.plugins = {MixedPrecisionPluginConfig{.precision = "16-mixed", .device = "cpu"}};
  return config;
}

TEST_F(Gradients, BatchesCountByTheirLossWeight) {
  const std::vector<double> tokens = {0, 1, 3};
  model_.train = [&](const Example& batch, int64_t i) {
    return StepOutput((model_.weight * batch.data).sum(), tokens[i]);
  };
  Trainer(local({.accumulate_grad_batches = 3})).fit(model_, values({NAN, 4, 0}));
  EXPECT_FLOAT_EQ(model_.value(), -1);
}

TEST_F(Gradients, ReachTheRightWeightsWithChannelsLast) {
  const at::Tensor image = at::tensor(range(24)).view({1, 2, 3, 4});
  model_.weight.set_data(at::zeros(image.sizes()));
  model_.train = [&](const Example& batch, int64_t) {
    EXPECT_TRUE(batch.data.is_contiguous(at::MemoryFormat::ChannelsLast));
    return StepOutput((model_.weight * batch.data).sum());
  };
  const at::Tensor images = image.repeat({2, 1, 1, 1});
  Trainer(local({.channels_last = true})).fit(model_, TensorLoader(images, images, {}));
  EXPECT_TRUE(model_.weight.is_contiguous(at::MemoryFormat::ChannelsLast));
  EXPECT_TRUE(model_.weight.equal(image * -2));
}

TEST_F(Gradients, AShortLastWindowIsAMeanToo) {
  Trainer trainer(local({.accumulate_grad_batches = 4}));
  trainer.fit(model_, values({1, 1, 1, 1, 1, 1}));
  EXPECT_EQ(trainer.global_step(), 2);
  EXPECT_FLOAT_EQ(model_.value(), -2);
}

TEST_F(Gradients, OverflowCancelsTheUpdateAndTheSchedulersStep) {
  model_.configure = [](const auto& optimizer) {
    const auto rates = std::make_shared<ListedRates>(optimizer, std::vector{0.1, 0.2, 0.3});
    return Optimizers(optimizer, {{rates, optimizer, Interval::step}});
  };
  Trainer trainer(local(with_loss_scale()));
  trainer.fit(model_, values({INFINITY, 1}));
  EXPECT_FLOAT_EQ(model_.value(), -0.1);
  EXPECT_EQ(trainer.progress().skipped_steps, 1);
  EXPECT_EQ(trainer.precision().state_dict().at("scale"), 32768);
}

TEST_F(Gradients, ClippingAndHooksSeeTheTrueGradient) {
  struct Norm : Callback {
    void on_before_optimizer_step(nt::Run&, Optimizer& optimizer) override {
      seen = Strategy().total_norm(gradients_of(optimizer.parameters())).item<double>();
    }
    double seen = 0;
  };
  const auto norm = std::make_shared<Norm>();
  Trainer(local(with_loss_scale({.gradient_clip_val = 1})), {.callbacks = {norm}})
      .fit(model_, values({2}));
  EXPECT_NEAR(model_.value(), -1, 1e-5);
  EXPECT_EQ(norm->seen, 2);
}

TEST_F(Gradients, ManualClippingSeesTheTrueGradient) {
  model_.automatic = false;
  model_.train = [&](const Example& batch, int64_t) {
    nt::Run& run = model_.run();
    run.backward((model_.weight * batch.data).sum());
    run.clip_gradients(*run.optimizers()[0], {1});
    run.step_optimizer(*run.optimizers()[0]);
    return StepOutput();
  };
  Trainer(local(with_loss_scale())).fit(model_, values({2}));
  EXPECT_NEAR(model_.value(), -1, 1e-5);
}

TEST_F(Gradients, AutocastKeepsNoStaleWeights) {
  const at::Tensor matrix = model_.register_parameter("matrix", at::ones({1, 1}));
  std::vector<double> outputs;
  model_.train = [&](const Example&, int64_t) {
    {
      const c10::NoGradGuard no_grad;
      at::linear(at::ones({1, 1}), matrix);
    }
    const at::Tensor output = at::linear(at::ones({1, 1}), matrix);
    EXPECT_EQ(output.scalar_type(), at::kBFloat16);
    outputs.push_back(output.item<double>());
    return output.sum() / 2;
  };
  Trainer(local({.precision = "bf16-mixed"})).fit(model_, values({1, 1}));
  EXPECT_THAT(outputs, ElementsAre(1, 0.5));
}

TEST_F(Gradients, TrueDoubleConvertsWeightsAndBatches) {
  model_.train = [&](const Example& batch, int64_t) {
    EXPECT_EQ(batch.data.scalar_type(), at::kDouble);
    return model_.weight.sum();
  };
  Trainer(local({.precision = "64-true"})).fit(model_, values({1}));
  EXPECT_EQ(model_.weight.scalar_type(), at::kDouble);
}

}  // namespace nt::test
