#include <cmath>

#include "callbacks/fixtures.hpp"
#include "nshtrainer/lr_scheduler/schedulers.hpp"

namespace nt::test {
namespace {

using ::testing::Contains;

TEST_F(CallbackTest, EarlyStoppingEndsTheFitWhenPatienceRunsOut) {
  config.max_epochs = 9;
  config.primary_metric = {"score", Mode::max};
  config.early_stopping = {.patience = 2, .min_delta = 0.5};
  model.scores = {1, 2, 2.4, 2.5, 9};
  fit({1});
  EXPECT_EQ(trainer->current_epoch(), 4);
  EXPECT_THAT(captured.notes, Contains("stopping early: score has not improved on 2 in 2 checks"));
}

TEST_F(CallbackTest, AStopDecidedBeforeMinEpochsDoesNotStick) {
  config.min_epochs = 5;
  config.max_epochs = 9;
  model.scores = {3, 4, 2, 1, 0.5, 0.4, 0.6};
  fit({1}, {std::make_shared<EarlyStoppingCallback>(
               EarlyStoppingOptions{.monitor = "score", .patience = 1})});
  EXPECT_EQ(trainer->current_epoch(), 7);
}

TEST_F(CallbackTest, RatesAndFractionalEpochsAreLoggedByDefault) {
  config.max_epochs = 2;
  model.schedulers = [](const auto& optimizer) {
    const LRSchedulerConfig halving = StepLRConfig{.step_size = StepsConfig{1}, .gamma = 0.5};
    return std::vector{halving.create(optimizer)};
  };
  config.log_epoch->val = false;
  fit({1, 1});
  EXPECT_THAT(logged("lr-SGD"), ElementsAre(0.5, 0.25, 0.125, 0.0625));
  EXPECT_THAT(logged("computed_epoch"), ElementsAre(0, 0.5, 1, 1, 1.5, 2));
}

TEST_F(CallbackTest, TheDebugFlagIsOnOnlyInTheSanityCheck) {
  config.num_sanity_val_steps = 1;
  std::vector<bool> flags;
  model.in_step = [&](nt::Run& run) { flags.push_back(run.debug()); };
  fit({1});
  EXPECT_THAT(flags, ElementsAre(true, false, false));
}

TEST_F(CallbackTest, AMisspeltMetricFailsAtTheSanityCheck) {
  config.num_sanity_val_steps = 1;
  config.primary_metric = {"scroe"};
  config.auto_validate_metrics.emplace();
  EXPECT_THAT(error_of([&] { fit({1}); }), AllOf(HasSubstr("scroe"), HasSubstr("score")));
  EXPECT_EQ(trainer->global_step(), 0);
}

TEST_F(CallbackTest, APlateauSchedulerMayNotStepBetweenValidations) {
  config.check_val_every_n_epoch = 2;
  model.schedulers = [](const auto& optimizer) {
    const LRSchedulerConfig plateau = ReduceLROnPlateauConfig{MetricConfig{"score"}, 1, 0.5};
    return std::vector{plateau.create(optimizer)};
  };
  EXPECT_THAT(error_of([&] { fit({1}); }), HasSubstr("multiple of check_val_every_n_epoch"));
}

TEST_F(CallbackTest, TheRunsFolderLinksToNshrunnersLaunch) {
  const TempFolder launch;
  // NOLINTBEGIN(concurrency-mt-unsafe)
  setenv("NSHRUNNER_SESSION_ID", "1", 1);
  setenv("NSHRUNNER_SESSION_DIR", launch.path().c_str(), 1);
  fit({1});
  unsetenv("NSHRUNNER_SESSION_ID");
  // NOLINTEND(concurrency-mt-unsafe)
  EXPECT_EQ(std::filesystem::read_symlink(trainer->settings().folder / "nshrunner"), launch.path());
}

TEST_F(CallbackTest, SharedGradientsAreDividedOncePerUpdate) {
  config.shared_parameters.emplace();
  config.accumulate_grad_batches = 4;
  model.uses = 2;
  fit({1, 1, 1, 1});
  EXPECT_EQ(model.value(), 1 - 0.5 * 0.5);
}

TEST_F(CallbackTest, NormsAreLoggedBeforeClipping) {
  config.log_norms = {.log_grad_norm = true, .log_param_norm_per_param = "inf"};
  config.gradient_clip_val = 1;
  config.gradient_clip_algorithm = ClipAlgorithm::value;
  fit({-3, 4});
  EXPECT_THAT(logged("train/grad_norm"), ElementsAre(3, 4));
  EXPECT_THAT(logged("train/param_inf_norm/weight"), ElementsAre(1, 1.5));
}

TEST_F(CallbackTest, ValidationUsesTheAverageAndTrainingTheWeights) {
  config.max_epochs = 2;
  config.callbacks = {EMACallbackConfig{.decay = 0.75}};
  fit({2, 2});  // The weight goes 1, 0, -1, -2, -3.
  EXPECT_THAT(model.validated_weights, ElementsAre(0.3125, -0.94921875));
  EXPECT_EQ(model.value(), -3);
}

TEST_F(CallbackTest, LargeAndNanGradientsAreSkipped) {
  config.callbacks = {GradientSkippingCallbackConfig{
      .threshold = 5, .start_after_n_steps = 1, .skip_non_finite = true}};
  fit({8, 8, NAN, 2});
  EXPECT_EQ(model.value(), 1 - 4 - 1);
  EXPECT_THAT(logged("train/grad_skipped_steps"), ElementsAre(1, 1, 0));
}

TEST_F(CallbackTest, AGradientThatIsNotFiniteIsReported) {
  config.callbacks = {FiniteChecksCallbackConfig{}, GradientSkippingCallbackConfig{9, 2.0, 0}};
  fit({1, INFINITY, 1});
  EXPECT_THAT(captured.warnings,
              Contains("at step 1, weight of shape [1] has an infinity in its gradient"));
}

TEST_F(CallbackTest, EpochsAreTimedAndTabulated) {
  config.max_epochs = 2;
  config.callbacks = {EpochTimerCallbackConfig{},
                      PrintTableMetricsCallbackConfig{.metric_patterns = {{"sc*"}}}};
  fit({1, 1, 1});
  EXPECT_THAT(captured.notes,
              Contains(::testing::MatchesRegex("train epoch 1 took [0-9.]+ s for 3 batches")));
  EXPECT_THAT(captured.output, ::testing::ContainsRegex("Epoch +score\n.*\n0 +-0.5\n1 +-2\n"));
}

TEST_F(CallbackTest, ThroughputCountsSamplesAndTheLoadersShare) {
  config.callbacks = {ThroughputMonitorConfig{}};
  config.log_every_n_steps = 2;
  make_trainer().fit(model, numbers({1, 1, 1, 1, 1}, 3));
  EXPECT_DOUBLE_EQ(logged("train/samples_per_second").at(0),
                   2.5 * logged("train/batches_per_second").at(0));
  EXPECT_THAT(logged("train/data_wait_fraction"),
              ElementsAre(AllOf(::testing::Gt(0), ::testing::Lt(1))));
}

TEST_F(CallbackTest, SavingActivationsNeedsPython) {
  config.callbacks = {ActSaveConfig{}};
  EXPECT_THAT(error_of([&] { make_trainer(); }), HasSubstr("needs Python"));
}

TEST_F(CallbackTest, AnIntervalCallbackFiresOnMultiples) {
  std::vector<int64_t> steps;
  const auto note = [&](nt::Run& run) { steps.push_back(run.global_step()); };
  fit({1, 1, 1, 1, 1, 1},
      {std::make_shared<IntervalCallback>(
          note, IntervalOptions{.interval = 2, .skip_first = true, .stages = {Stage::train}})});
  EXPECT_THAT(steps, ElementsAre(2, 4));
}

}  // namespace
}  // namespace nt::test
