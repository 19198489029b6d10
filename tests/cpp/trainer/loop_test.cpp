#include <ATen/Context.h>
#include <ATen/ops/rand.h>
#include <torch/nn/modules/dropout.h>

#include <thread>

#include "nshtrainer/data/stream_loader.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

using Loop = TrainerTest;

TEST_F(Loop, EpochMeansAreWeightedByBatchSize) {
  const auto results =
      Trainer(local()).validate(model_, values({0, 0, 0, 0, 1}, {.batch_size = 4}));
  EXPECT_DOUBLE_EQ(results.at(0).at("val/loss"), 0.2);
}

TEST_F(Loop, SeveralLoadersKeepTheirOwnMetrics) {
  const auto results = Trainer(local()).validate(model_, {values({1}), values({3})});
  EXPECT_THAT(results, ElementsAre(Numbers{{"val/loss/dataloader_idx_0", 1}},
                                   Numbers{{"val/loss/dataloader_idx_1", 3}}));
}

TEST_F(Loop, LogContextsNest) {
  model_.validate = [&](const Example& batch) {
    const auto outer =
        model_.log_context({.prefix = "a/", .options = {.reduce_fx = Reduction::max}});
    const auto inner = model_.log_context({.prefix = "b/"});
    model_.log("largest", batch.data);
    model_.log("total", batch.data, {.reduce_fx = Reduction::sum});
    const auto silent = model_.log_context({.disabled = true});
    model_.log("dropped", 1.0);
  };
  EXPECT_EQ(Trainer(local()).validate(model_, values({2, 5, 1})).at(0),
            (Numbers{{"a/b/largest", 5}, {"a/b/total", 8}}));
}

TEST_F(Loop, PredictGivesEachBatchsOutput) {
  const auto predictions = Trainer(local()).predict(model_, values({1, 2, 3}, {.batch_size = 2}));
  ASSERT_EQ(predictions.at(0).size(), 2);
  EXPECT_EQ(as_tensor(predictions[0][1]).item<float>(), 6);
}

TEST_F(Loop, TheSanityCheckDoesNotChangeTheShuffle) {
  const auto order = [&](int64_t sanity) {
    Probe model;
    model.validate = [](const Example&) { at::rand({3}); };
    Trainer(local({.seed = 1, .num_sanity_val_steps = sanity}))
        .fit(model, values(range(10), {.shuffle = true}), values({1, 2}));
    return model.seen;
  };
  EXPECT_EQ(order(0), order(2));
}

TEST_F(Loop, EachSubmoduleGetsItsOwnModeBack) {
  auto frozen = model_.register_module("frozen", torch::nn::Dropout());
  auto live = model_.register_module("live", torch::nn::Dropout());
  frozen->eval();
  model_.validate = [&](const Example&) { EXPECT_FALSE(live->is_training()); };
  Trainer(local()).fit(model_, values({1}), values({1}));
  EXPECT_FALSE(frozen->is_training());
  EXPECT_TRUE(live->is_training());
}

TEST_F(Loop, AnotherThreadStopsAnEndlessSource) {
  Trainer trainer(local({.max_epochs = -1}));
  std::atomic<int> made = 0;
  const std::jthread stopper([&] {
    while (made < 20) std::this_thread::yield();
    trainer.request_stop();
  });
  trainer.fit(model_, StreamLoader::endless([&] {
                ++made;
                return Example(at::ones({1}), at::ones({1}));
              }));
  EXPECT_GE(trainer.global_step(), 18);
}

TEST_F(Loop, ALoaderThatEndsBeforeItsLengthLosesNoGradient) {
  const auto three_batches = [] {
    return StreamLoader::Next([left = 3]() mutable -> std::optional<Batch> {
      if (left-- == 0) return std::nullopt;
      return Batch(Example(at::ones({1}), at::ones({1})));
    });
  };
  Trainer trainer(local({.accumulate_grad_batches = 2}));
  trainer.fit(model_, StreamLoader(three_batches, 5), values({7}));
  EXPECT_FLOAT_EQ(model_.value(), -2);
  EXPECT_EQ(trainer.metrics().require("val/loss", "the test"), 7);
}

TEST_F(Loop, MaxTimeStopsAtAnUpdate) {
  Trainer trainer(local({.max_time = Duration(0), .accumulate_grad_batches = 3}));
  trainer.fit(model_, values(range(9)));
  EXPECT_EQ(model_.seen.size(), 3);
}

TEST_F(Loop, FastDevRunAndBarebonesWriteNothing) {
  Trainer(local({.fast_dev_run = 2})).fit(model_, values(range(9)), values({1}));
  EXPECT_EQ(model_.seen.size(), 2);
  captured_.output.clear();
  Trainer(local({.barebones = true})).fit(model_, values({1}), values({1}));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
  EXPECT_THAT(captured_.output, IsEmpty());
}

TEST_F(Loop, LightningKeywordsOverrideFields) {
  const Trainer trainer(
      local({.precision = "64-true", .lightning_kwargs = {{"precision", 32}, {"logger", false}}}));
  EXPECT_EQ(trainer.precision().name(), "32-true");
  EXPECT_THAT(*trainer.config().loggers, IsEmpty());
  EXPECT_THAT(error_of([&] { Trainer(local({.lightning_kwargs = {{"max_epoch", 1}}})); }),
              HasSubstr(R"(did you mean "max_epochs")"));
}

TEST_F(Loop, MisuseNamesTheCause) {
  const auto fit_error = [&](const TrainerConfig& config = {}) {
    return error_of<UsageError>(
        [&] { Trainer(local(config)).fit(model_, values({1, 2}, {.batch_size = 2})); });
  };
  EXPECT_THAT(fit_error({.limit_train_batches = 0.5}), HasSubstr("none of 1"));
  EXPECT_THAT(fit_error({.accelerator = "mps"}), HasSubstr("this machine has none"));
  EXPECT_THAT(error_of([&] { Trainer(local()).fit(model_, values({})); }),
              HasSubstr("loader is empty"));
  EXPECT_THAT(error_of([&] { Trainer(local()).test(model_, values({1})); }),
              HasSubstr("override test_step"));
  EXPECT_THAT(error_of([&] { Trainer(local()).fit(model_, GatherLoader({at::ones({1})}, {})); }),
              HasSubstr("batch type"));

  model_.train = [&](const Example& batch, int64_t) { return model_.weight * batch.data; };
  EXPECT_THAT(fit_error(), HasSubstr("shape [2], not a scalar"));
  model_.train = {};
  model_.configure = [](const auto& optimizer) {
    const auto rates = std::make_shared<ListedRates>(optimizer, std::vector{0.1, 0.2});
    return Optimizers(optimizer,
                      {{.scheduler = rates, .optimizer = optimizer, .monitor = "absent"}});
  };
  EXPECT_THAT(fit_error(), HasSubstr(R"("absent", which has not been logged)"));
  model_.configure = [&](const auto&) {
    model_.log("early", 1.0);
    return Optimizers();
  };
  EXPECT_THAT(fit_error(), HasSubstr(R"(cannot log "early" in configure_optimizers)"));
  model_.configure = [](const auto&) { return Optimizers(); };
  EXPECT_THAT(fit_error(), HasSubstr("no optimizer"));
}

}  // namespace nt::test
