#include "nshtrainer/callbacks/checkpoint/model_checkpoint.hpp"
#include "nshtrainer/checkpoint/file_name.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/trainer/from_checkpoint.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

namespace fs = std::filesystem;

class Saving : public TrainerTest {
 protected:
  /// Fits one batch an epoch, with these validation scores.
  void fit_scores(const std::vector<double>& scores, TrainerConfig config,
                  Components components = {}) {
    config.max_epochs = std::ssize(scores);
    if (!config.primary_metric) config.primary_metric = {"val/loss"};
    model_.validate = [&](const Example&) {
      model_.log(config.primary_metric->monitor, scores[model_.run().current_epoch()]);
    };
    Trainer(local(config), std::move(components)).fit(model_, values({1}), values({1}));
  }

  static int64_t step_of(const fs::path& path) {
    return load_checkpoint(path).state.at("global_step").as_int();
  }

  static std::vector<std::string> files_in(const fs::path& folder) {
    std::vector<std::string> names;
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (entry.path().extension() == ".ckpt") names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }
};

TEST_F(Saving, NaNIsNeverBestInEitherDirection) {
  fit_scores({NAN, 0.9, 0.5, NAN}, {});
  EXPECT_THAT(files_in(checkpoints() / "best_val_loss"),
              ElementsAre("epoch2-step3-val_loss0.5.ckpt"));
  fit_scores({NAN, 0.9, 0.5, NAN}, {.id = "max", .primary_metric = {{"val/loss", Mode::max}}});
  EXPECT_EQ(step_of(checkpoints("max") / "best_val_loss.ckpt"), 2);
}

TEST_F(Saving, LastIsTheLatestStateAndTheOlderWinsATie) {
  fit_scores({0.1, 0.1, 0.3}, {});
  EXPECT_EQ(step_of(checkpoints() / "best_val_loss.ckpt"), 1);
  EXPECT_EQ(step_of(checkpoints() / "last.ckpt"), 3);
  EXPECT_EQ(files_in(checkpoints() / "last").size(), 1);
}

TEST_F(Saving, StepsAfterTheFinalIntervalAreSaved) {
  const auto callback = std::make_shared<ModelCheckpoint>(ModelCheckpointOptions{
      .dirpath = folder_.path(), .save_top_k = -1, .every_n_train_steps = 40});
  Trainer(local(), {.callbacks = {callback}}).fit(model_, values(range(100)));
  EXPECT_THAT(files_in(folder_.path()),
              ElementsAre("epoch=0-step=100.ckpt", "epoch=0-step=40.ckpt", "epoch=0-step=80.ckpt"));
}

TEST_F(Saving, AnExplicitConfigReplacesTheDefaultAndARepeatedNameSurvives) {
  fit_scores({3, 2, 1}, {.callbacks = {BestCheckpointCallbackConfig{.topk = 2},
                                       LastCheckpointCallbackConfig{.filename = "same"}}});
  EXPECT_EQ(files_in(checkpoints() / "best_val_loss").size(), 2);
  EXPECT_THAT(files_in(checkpoints() / "last"), ElementsAre("same.ckpt"));
  EXPECT_EQ(step_of(checkpoints() / "last.ckpt"), 3);
}

TEST_F(Saving, UsersTextStaysInsideTheRunsFolder) {
  fit_scores({0.5}, {.id = "../x", .name = {"../x"}, .primary_metric = {{"../val.acc:1"}}});
  for (const auto& entry : fs::recursive_directory_iterator(folder_.path())) {
    const std::string path = entry.path().lexically_relative(folder_.path());
    EXPECT_THAT(path, ::testing::MatchesRegex(R"(nshtrainer_logs(/\.gitignore|/\.\._x.*)?)"));
  }
  EXPECT_EQ(step_of(checkpoints(".._x") / "best____val_acc:1.ckpt"), 1);
}

TEST_F(Saving, FileNamePatternsFollowPython) {
  const Dict known = {{"epoch", 3}, {"val/a.b", 0.126}};
  EXPECT_EQ(format_file_name("{epoch:02d}-{val/a.b:.2f}-{{x}}{absent:.2f}", known), "03-0.13-{x}");
  EXPECT_EQ(format_file_name("{val/a.b}", known, /*label=*/true), "val_a.b=0.126");
  EXPECT_THAT(error_of([&] { format_file_name("{epoch", known); }), HasSubstr("unmatched brace"));
  EXPECT_EQ(format_duration_for_name(Duration(86405)), "1d_5s");
}

TEST_F(Saving, NonFiniteWeightsNeverReplaceGoodOnes) {
  Trainer(
      local({.callbacks = {LastCheckpointCallbackConfig{.save_on_time_interval = Duration(0)}}}))
      .fit(model_, values({1, 1, NAN, 1}));
  EXPECT_THAT(captured_.warnings, ::testing::Contains("the loss is nan at step 3"));
  EXPECT_EQ(from_checkpoint<Probe>(checkpoints() / "last.ckpt")->value(), -2);
}

TEST_F(Saving, ARunPrunesOnlyItsOwnFilesInASharedOrMovedFolder) {
  const auto in = [&](const char* id, const char* name, int64_t epochs) {
    return local({.id = id,
                  .ckpt_path = id == std::string("a") ? "last" : "none",
                  .callbacks = {LastCheckpointCallbackConfig{.dirpath = folder_.path() / name,
                                                             .filename = "{step}"}},
                  .max_epochs = epochs});
  };
  Trainer(in("a", "shared", 1)).fit(model_, values({1}));
  Trainer(in("b", "shared", 2)).fit(model_, values({1}));
  EXPECT_THAT(files_in(folder_.path() / "shared/last"), ElementsAre("1.ckpt", "2.ckpt"));

  fs::copy(folder_.path() / "shared", folder_.path() / "moved",
           fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  fs::remove_all(checkpoints("a"));
  Trainer(in("a", "moved", 3)).fit(model_, values({1}));
  EXPECT_THAT(files_in(folder_.path() / "moved/last"), ElementsAre("2.ckpt", "3.ckpt"));
  EXPECT_THAT(files_in(folder_.path() / "shared/last"), ElementsAre("1.ckpt", "2.ckpt"));
}

TEST_F(Saving, AFailedSaveIsRaisedAndKeepsTheEarlierOne) {
  struct FullDisk : CheckpointIO {
    void write(const Value& state, const ByteSink& sink) override {
      if (writes++ > 0) throw IoError("No space left on device");
      CheckpointIO::write(state, sink);
    }
    int writes = 0;
  };
  const auto io = std::make_shared<BackgroundCheckpointIO>(std::make_shared<FullDisk>());
  EXPECT_THAT(error_of<IoError>([&] { fit_scores({2, 1}, {}, {.plugins = {io}}); }),
              HasSubstr("No space"));
  EXPECT_EQ(step_of(checkpoints() / "last.ckpt"), 1);
}

TEST_F(Saving, LastPassesOverADamagedFileButNeverStartsAfresh) {
  fit_scores({1, 2}, {});
  fs::resize_file(checkpoints() / "last.ckpt", 100);
  Probe resumed;
  const TrainerConfig config =
      local({.primary_metric = {{"val/loss"}}, .ckpt_path = "last", .max_epochs = 1});
  Trainer(config).validate(resumed, values({1}));
  EXPECT_EQ(resumed.value(), -1);
  EXPECT_THAT(captured_.warnings, ::testing::Contains(HasSubstr("epoch1-step2")));

  fs::resize_file(checkpoints() / "best_val_loss.ckpt", 100);
  EXPECT_THROW(Trainer(config).fit(resumed, values({1})), IoError);
}

TEST_F(Saving, AnErrorLeavesACheckpointThatSaysItIsInexact) {
  model_.train = [&](const Example&, int64_t index) -> StepOutput {
    if (index == 2) throw std::domain_error("broken");
    return model_.weight.sum();
  };
  EXPECT_THROW(Trainer(local()).fit(model_, values(range(4))), std::domain_error);
  const fs::path saved =
      checkpoints() / "on_exception" / files_in(checkpoints() / "on_exception").at(0);
  Probe resumed;
  Trainer(local({.ckpt_path = saved})).fit(resumed, values(range(4)));
  EXPECT_THAT(resumed.seen, ElementsAre(2, 3));
  EXPECT_THAT(captured_.warnings, ::testing::Contains(HasSubstr("not bit-exact")));
}

TEST_F(Saving, TheTrainersConfigComesBack) {
  const TrainerConfig config = local({.notes = {"é"}, .max_time = std::chrono::hours(30)});
  Trainer trainer(config);
  trainer.fit(model_, values({1}));
  trainer.save_checkpoint(folder_.path() / "weights.ckpt", /*weights_only=*/true);
  EXPECT_EQ(hparams_from_checkpoint<TrainerConfig>(folder_.path() / "weights.ckpt"),
            trainer.config());
  EXPECT_THAT(error_of([&] {
                Trainer(config).fit(model_, values({1}),
                                    {.ckpt_path = folder_.path() / "weights.ckpt"});
              }),
              HasSubstr("weights only"));
}

TEST_F(Saving, TwoCallbacksMayNotShareAFolder) {
  const LastCheckpointCallbackConfig last;
  EXPECT_THAT(error_of<UsageError>([&] { Trainer(local({.callbacks = {last, last}})); }),
              ::testing::HasSubstr("would prune each other's files"));
}

}  // namespace nt::test
