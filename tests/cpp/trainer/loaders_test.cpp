#include <ATen/Context.h>
#include <ATen/ops/rand.h>
#include <torch/data/dataloader.h>
#include <torch/data/datasets/base.h>
#include <torch/data/datasets/map.h>
#include <torch/data/samplers/sequential.h>
#include <torch/data/transforms/stack.h>
#include <torch/optim/sgd.h>

#include "nshtrainer/data/dataset_loader.hpp"
#include "nshtrainer/data/torch_loader.hpp"
#include "nshtrainer/nn/torch_optimizer.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

using Loading = TrainerTest;

struct Noisy {
  static size_t size() { return 50; }
  Example get(int64_t index, at::Generator& random) const {
    if (index == broken) throw std::out_of_range("bad sample");
    return {at::rand({}, random) + index, at::zeros({})};
  }
  int64_t broken = -1;
};

TEST_F(Loading, WorkersChangeNeitherTheOrderNorTheRandomDraws) {
  const auto seen_with = [&](int64_t workers) {
    Probe model;
    Trainer(local({.seed = 5, .max_epochs = 2}))
        .fit(model, DatasetLoader(Noisy(), {.shuffle = true, .workers = workers}));
    return model.seen;
  };
  const std::vector<double> alone = seen_with(0);
  EXPECT_EQ(seen_with(3), alone);
  EXPECT_EQ(std::set(alone.begin(), alone.end()).size(), 100);
}

TEST_F(Loading, AWorkersErrorReachesTheCallerAtItsBatch) {
  EXPECT_THROW(Trainer(local()).fit(model_, DatasetLoader(Noisy{7}, {.workers = 2})),
               std::out_of_range);
  EXPECT_EQ(model_.seen.size(), 7);
}

TEST_F(Loading, TensorsMustHaveOneRowPerSample) {
  EXPECT_THAT(error_of([] { TensorLoader(at::ones({3}), at::ones({2}), {}); }),
              HasSubstr("[3] and [2]"));
  EXPECT_EQ(values(range(5), {.batch_size = 2, .drop_last = true}).size(), 2);
}

TEST_F(Loading, LibTorchsOwnLoadersAndOptimizersWorkAsTheyAre) {
  struct Counting : torch::data::datasets::Dataset<Counting> {
    Example get(size_t index) override {
      return {at::ones({}) * static_cast<int64_t>(index), at::zeros({})};
    }
    std::optional<size_t> size() const override { return 6; }
  };
  for (const size_t workers : {0, 2}) {
    Probe model;
    model.configure = [&](const auto&) {
      return from_torch_optimizer(std::make_shared<torch::optim::SGD>(model.parameters(), 0.5));
    };
    auto loader = torch::data::make_data_loader<torch::data::samplers::SequentialSampler>(
        Counting().map(torch::data::transforms::Stack<>()),
        torch::data::DataLoaderOptions(1).workers(workers));
    Trainer(local({.max_epochs = 2, .limit_train_batches = 3}))
        .fit(model, from_torch_loader(std::move(loader)));
    EXPECT_THAT(model.seen, ElementsAre(0, 1, 2, 0, 1, 2));
    EXPECT_EQ(model.value(), -3);
  }
}

TEST(Batches, ContainersArePlacedAndCounted) {
  using Fields = std::map<std::string, std::tuple<at::Tensor, std::vector<std::string>>>;
  Batch batch(Fields{{"a", {at::ones({2, 5}), {"x", "y"}}}});
  batch.place({c10::kCPU, at::kDouble});
  EXPECT_EQ(std::get<0>(batch.get<Fields>().at("a")).scalar_type(), at::kDouble);
  EXPECT_EQ(batch.size(), 2);
  EXPECT_EQ(Batch(std::vector{at::ones({2}), at::ones({3})}).size(), std::nullopt);
}

TEST(MetricValues, ThoseStillOnTheirDeviceReduceAlikeAndIgnoreLaterWrites) {
  const at::Tensor source = at::ones({1}) * 3;
  const MetricValue pending = MetricValue::on_device(source);
  source.zero_();
  EXPECT_FALSE(pending.combined(1, Reduction::sum).ready());
  EXPECT_EQ(pending.scaled(2).combined(1, Reduction::sum).divided(2).value(), 3.5);
  EXPECT_EQ(MetricValue(5).combined(pending, Reduction::min).value(), 3);
  EXPECT_TRUE(std::isnan(pending.combined(NAN, Reduction::max).value()));
  EXPECT_TRUE(std::isnan(MetricValue(NAN).combined(1, Reduction::max).value()));
}

}  // namespace nt::test
