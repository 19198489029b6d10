#include "nshtrainer/data/dataset_loader.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

using Resume = TrainerTest;

TEST_F(Resume, OnlyTheUnseenBatchesFollowAndTheEpochMeanCoversAll) {
  const auto run = [&](const TrainerConfig& config, const char* from) {
    Probe model;
    model.train = [&](const Example& batch, int64_t) {
      model.log("mean", batch.data.mean(), {.on_step = false, .on_epoch = true});
      return model.weight.sum();
    };
    Trainer trainer(local(config));
    trainer.fit(model, values(range(10), {.batch_size = 2, .shuffle = true}), {.ckpt_path = from});
    return std::pair(model.seen, trainer.metrics().require("mean", "the test"));
  };
  const auto [whole, _] = run({.id = "unbroken", .seed = 3}, "none");
  EXPECT_EQ(run({.seed = 3, .max_steps = 3}, "last").first.size(), 3);
  const auto [rest, mean] = run({.seed = 99}, "last");
  EXPECT_THAT(rest, ElementsAre(whole[3], whole[4]));
  EXPECT_DOUBLE_EQ(mean, 4.5);
}

TEST_F(Resume, ABatchThatSavesIsNotTrainedOnAgain) {
  const auto path = folder_.path() / "step10.ckpt";
  const auto save = [&](nt::Run& run) {
    if (run.global_step() == 10) dynamic_cast<Trainer&>(run).save_checkpoint(path);
  };
  Trainer(local(), after_batch(save)).fit(model_, values(range(12)));
  Probe resumed;
  Trainer trainer(local({.id = "other"}));
  trainer.fit(resumed, values(range(12)), {.ckpt_path = path});
  EXPECT_THAT(resumed.seen, ElementsAre(10, 11));
  EXPECT_EQ(trainer.global_step(), 12);
}

TEST_F(Resume, RaisingTheEpochLimitGoesOnWithTheNextRate) {
  const auto run = [&](int64_t epochs) {
    Probe model;
    model.configure = [](const auto& optimizer) {
      const auto rates =
          std::make_shared<ListedRates>(optimizer, std::vector<double>{8, 4, 2, 1, 0});
      return Optimizers(optimizer, {{rates, optimizer}});
    };
    Trainer(local({.ckpt_path = "last", .max_epochs = epochs})).fit(model, values({1}));
    return std::pair(model.seen.size(), model.value());
  };
  EXPECT_EQ(run(2), std::pair(size_t{2}, -12.0));
  EXPECT_EQ(run(4), std::pair(size_t{2}, -15.0));
  EXPECT_EQ(run(4), std::pair(size_t{0}, -15.0));
}

TEST_F(Resume, SkippedSamplesAreNeverRead) {
  struct Counting {
    static size_t size() { return 3000; }
    Example get(int64_t) {
      ++reads;
      return {at::ones({}), at::ones({})};
    }
    int reads = 0;
  };
  const auto dataset = std::make_shared<Counting>();
  Trainer(local({.max_steps = 2990})).fit(model_, DatasetLoader(dataset, {.shuffle = true}));
  dataset->reads = 0;
  Trainer(local({.ckpt_path = "last"})).fit(model_, DatasetLoader(dataset, {.shuffle = true}));
  EXPECT_EQ(dataset->reads, 10);
}

TEST_F(Resume, AnotherMicroBatchSizeKeepsTheStepCountAndSaysSo) {
  Trainer(local({.max_steps = 3, .accumulate_grad_batches = 4})).fit(model_, values(range(32)));
  Probe resumed;
  Trainer trainer(local({.ckpt_path = "last"}));
  trainer.fit(resumed, values(range(32), {.batch_size = 4}));
  EXPECT_EQ(trainer.global_step(), 8);
  EXPECT_THAT(resumed.seen, ElementsAre(12, 16, 20, 24, 28));
  EXPECT_THAT(captured_.warnings,
              ::testing::Contains(
                  AllOf(HasSubstr("accumulate_grad_batches was 4"), HasSubstr("not bit-exact"))));
}

TEST_F(Resume, TheConfigsCheckpointIsForTheFirstEntryPointOnly) {
  Trainer(local()).fit(model_, values({1}));
  Trainer trainer(local({.id = "next", .ckpt_path = checkpoints() / "last.ckpt", .max_epochs = 2}));
  trainer.fit(model_, values({1}));
  trainer.validate(model_, values({1}));
  EXPECT_EQ(model_.value(), -2);
}

}  // namespace nt::test
