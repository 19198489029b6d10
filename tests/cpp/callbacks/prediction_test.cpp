#include "callbacks/fixtures.hpp"
#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/trainer/distributed_predict.hpp"

namespace nt::test {
namespace {

TEST_F(CallbackTest, PredictionsAreSavedByBatchAndBySample) {
  model.weight.detach().fill_(10);
  const size_t callbacks = make_trainer().callbacks().size();
  const auto result = distributed_predict(*trainer, model, numbers({1, 2, 3}, 2));
  EXPECT_EQ(trainer->callbacks().size(), callbacks);

  const DistributedPredictionReader samples = result.processed_reader();
  ASSERT_EQ(samples.size(), 3);
  EXPECT_EQ(samples[2].at("index"), 2);
  EXPECT_EQ(as_tensor(samples[2].at("prediction")).item<double>(), 30);
  EXPECT_EQ(as_tensor(samples[1].at("batch").as_list()[0]).item<double>(), 2);
  EXPECT_EQ(read_torch_file(result.raw_dir() / "rank_0/batch_1/batch_indices.pt").state, List{2});
  EXPECT_THAT(error_of([&] { distributed_predict(*trainer, model, numbers({1})); }),
              HasSubstr("already holds predictions"));
}

TEST_F(CallbackTest, AWriterGetsEachLoadersPredictionsAtTheEnd) {
  struct Keeper final : BasePredictionWriter {
    Keeper() : BasePredictionWriter(WriteInterval::epoch) {}
    void write_on_epoch_end(nt::Run&, const std::vector<LoaderPredictions>& loaders) override {
      kept = loaders;
    }
    std::vector<LoaderPredictions> kept;
  };
  const auto keeper = std::make_shared<Keeper>();
  make_trainer({keeper}).predict(model, {numbers({1}), numbers({5, 6, 7}, 2)});
  ASSERT_EQ(keeper->kept.size(), 2);
  EXPECT_THAT(keeper->kept[1].batch_indices, ElementsAre(ElementsAre(0, 1), ElementsAre(2)));
  EXPECT_EQ(as_tensor(keeper->kept[1].predictions[1]).item<double>(), 7);
}

}  // namespace
}  // namespace nt::test
