// Batch norm, balanced batches and the built-in components, on ranks that the test forks.

#include <ATen/ops/batch_norm.h>
#include <ATen/ops/instance_norm.h>

#include "nshtrainer/data/balancing.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/plugins/layer_sync.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/trainer/distributed_predict.hpp"
#include "trainer/ranks_fixture.hpp"

namespace nt::test {
namespace {

// Calls the operator just as torch::nn::BatchNorm1d does.
struct Normalized : Probe {
  StepOutput training_step(const Example& batch, int64_t) override {
    const at::Tensor x = batch.data.view({-1, 1, 1}) * mix;
    const at::Tensor y = at::batch_norm(x, gain, bias, mean, variance, true, 0.1, 1e-5, true);
    const at::Tensor z = at::instance_norm(x.sin(), {}, {}, {}, {}, true, 0.1, 1e-2, true);
    return {(y + z - batch.target.view({-1, 1, 1})).sin().mean() / 10,
            static_cast<double>(batch.data.size(0))};
  }

  std::vector<double> state() const {
    std::vector<double> numbers;
    for (const at::Tensor& part : {mix, gain, bias, mean, variance}) {
      const at::Tensor flat = part.flatten();
      for (int64_t i = 0; i < flat.numel(); ++i) numbers.push_back(flat[i].item<double>());
    }
    return numbers;
  }

  at::Tensor mix =
      register_parameter("mix", at::tensor({.1F, .3F, -.2F, .4F, .2F, .5F}).view({2, 3}).clone());
  at::Tensor gain = register_parameter("gain", at::ones({2}));
  at::Tensor bias = register_parameter("bias", at::zeros({2}));
  at::Tensor mean = register_buffer("mean", at::zeros({2}));
  at::Tensor variance = register_buffer("variance", at::ones({2}));
};

// Each batch of six has one sample that outweighs the rest.
const std::vector<double> kLopsidedSizes = {9, 1, 1, 1, 1, 1, 1, 1, 1, 9, 1, 1};

}  // namespace

TEST_F(SeveralRanks, SynchronizeBatchNormOverUnequalBatches) {
  using ::testing::DoubleNear;
  using ::testing::Pointwise;
  const auto fit = [&](int64_t ranks, const TrainerConfig& config) {
    Normalized model;
    return fit_and_ask(on(ranks, config), model,
                       values(range(12), {.batch_size = 6 / ranks, .sizes = kLopsidedSizes}),
                       [&](nt::Run&) { return to_value(model.state()); });
  };
  const std::vector<double> expected = numbers_in(fit(1, {})[0]);
  TrainerConfig by_plugin;
  by_plugin.plugins = std::vector<PluginConfig>{TorchSyncBatchNormPlugin()};
  for (const List& states : {fit(2, {.sync_batchnorm = true}), fit(3, by_plugin)}) {
    for (const Value& state : states) {
      EXPECT_THAT(numbers_in(state), Pointwise(DoubleNear(1e-5), expected));
    }
  }
  EXPECT_THAT(numbers_in(fit(2, {})[0]), Not(Pointwise(DoubleNear(1e-3), expected)));
}

TEST_F(SeveralRanks, CannotSkipABatchWithSynchronizedBatchNorm) {
  model_.train = [&](const Example&, int64_t) {
    return rank() == 0 ? StepOutput() : StepOutput(model_.weight.sum());
  };
  EXPECT_THAT(
      error_of([&] { Trainer(on(2, {.sync_batchnorm = true})).fit(model_, values({1, 2})); }),
      HasSubstr("must return a loss"));
}

TEST(Balancing, GivesEachSampleToTheLightestPart) {
  using Parts = std::vector<std::vector<int64_t>>;
  EXPECT_EQ(balance(std::vector<double>{2, 7, 3, 4, 1}, 2), (Parts{{0, 1}, {2, 3, 4}}));
  EXPECT_EQ(balance(std::vector<double>{0, 0, 0}, 3), (Parts{{0}, {1}, {2}}));
  EXPECT_THAT(error_of([] { balance(std::vector<double>{NAN}, 2); }), HasSubstr("0 or more"));
}

TEST_F(SeveralRanks, SplitEachBatchBySize) {
  const auto seen = [&](nt::Run&) { return to_value(model_.seen); };
  model_.train = [&](const Example& batch, int64_t) {
    model_.seen.push_back(static_cast<double>(batch.data.size(0)));
    return model_.weight.sum();
  };
  const List all = fit_and_ask(on(2), model_,
                               values(range(12), {.batch_size = 3, .sizes = kLopsidedSizes}), seen);
  EXPECT_THAT(numbers_in(all[0]), ElementsAre(0, 1, 9, 1));
  EXPECT_THAT(numbers_in(all[1]), ElementsAre(1, 5, 6, 5));
}

TEST_F(SeveralRanks, PredictEachSampleOnce) {
  Trainer trainer(on(3));
  const auto loader = [] {
    return values(range(7), {.batch_size = 2, .shuffle = true, .sizes = {1, 5, 2, 1, 1, 3, 1}});
  };
  const auto result = distributed_predict(trainer, model_, loader());
  const DistributedPredictionReader samples = result.processed_reader();
  ASSERT_EQ(samples.size(), 7);
  std::set<int64_t> writers;
  for (size_t i = 0; i < 7; ++i) {
    EXPECT_EQ(as_tensor(samples[i].at("prediction")).item<double>(), 2.0 * static_cast<double>(i));
    EXPECT_EQ(samples[i].at("world_size"), 3);
    writers.insert(samples[i].at("global_rank").as_int());
  }
  EXPECT_THAT(writers, ElementsAre(0, 1, 2));
  EXPECT_TRUE(exists(result.raw_dir() / "rank_2/batch_0/predictions.pt"));
  EXPECT_THAT(error_of([&] { distributed_predict(trainer, model_, loader()); }),
              HasSubstr("already holds predictions"));
}

TEST_F(SeveralRanks, WriteToALoggerFromRankZeroAlone) {
  CsvLogger logger(folder_.path());
  logger.log_metrics({{"rank", 7}}, 0);
  const auto log = [&](nt::Run& run) {
    logger.log_metrics({{"rank", run.ranks().global}}, 1);
    logger.save();
  };
  Trainer(on(2), after_batch(log)).fit(model_, values({1, 2}));
  const std::string text = read_file(folder_.path() / "metrics.csv");
  EXPECT_THAT(text, ::testing::MatchesRegex("rank,step\n7[.0]*,0\n0[.0]*,1\n"));
}

}  // namespace nt::test
