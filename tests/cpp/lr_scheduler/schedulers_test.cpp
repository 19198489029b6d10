#include "nshtrainer/lr_scheduler/schedulers.hpp"

#include <ATen/ops/zeros.h>

#include "helpers.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/optim/adagrad.hpp"
#include "nshtrainer/optim/sgd.hpp"

namespace nt::test {
namespace {

using WarmupCosine = LinearWarmupCosineDecayLRSchedulerConfig;

std::shared_ptr<Optimizer> unit_sgd() { return SGDConfig{.lr = 1}.create({{{at::zeros({1})}}}); }

void expect_rates(const ScheduledLR& scheduled, const std::vector<double>& expected) {
  std::vector<double> rates(expected.size());
  for (double& rate : rates) {
    rate = scheduled.optimizer->option(0, "lr").as_double();
    scheduled.scheduler->step(1.0);
  }
  EXPECT_THAT(rates, ::testing::Pointwise(::testing::DoubleNear(1e-4), expected));
}

ScheduledLR scheduled(const LRSchedulerConfig& config, const SchedulerContext& context = {}) {
  return config.create(unit_sgd(), context);
}

// A run that knows only what a scheduler asks of one.
class RunOfLength final : public Run {
 public:
  explicit RunOfLength(std::optional<int64_t> updates) : updates_(updates) {
    state_.settings.primary_metric = MetricConfig{"val/acc", Mode::max};
  }
  std::optional<int64_t> updates_per_epoch() override {
    ++times_asked;
    return updates_;
  }
  std::optional<int64_t> estimated_stepping_batches() override { return std::nullopt; }
  void log_metrics(const Numbers&, int64_t) override {}
  void backward(const at::Tensor&, bool) override {}
  void step_optimizer(Optimizer&, const Closure&) override {}

  int times_asked = 0;

 private:
  std::optional<int64_t> updates_;
};

TEST(WarmupCosine, ClimbsBackWhenAnnealingAndOtherwiseHolds) {
  WarmupCosine config{StepsConfig{3}, StepsConfig{7}};
  expect_rates(scheduled(config), {0, 0.5, 1, 1, 0.8536, 0.5, 0.1464, 0, 0, 0});
  config.annealing = true;
  expect_rates(scheduled(config), {0, 0.5, 1, 1, 0.8536, 0.5, 0.1464, 0, 0.1464, 0.5, 0.8536, 1});
}

TEST(WarmupCosine, TakesAtLeastOneStepOverEachDuration) {
  expect_rates(scheduled(WarmupCosine{StepsConfig{0}, StepsConfig{0}, 0.2, 0.1}),
               {0.2, 1, 0.1, 0.1});
}

TEST(WarmupCosine, RefusesToAnnealWithNoTimeToDecay) {
  const WarmupCosine config{
      .warmup_duration = StepsConfig{4}, .max_duration = StepsConfig{4}, .annealing = true};
  EXPECT_THAT(error_of([&] { scheduled(config); }),
              HasSubstr("must be longer than warmup_duration"));
}

TEST(Durations, EpochsAreRoundedUpToSteps) {
  RunOfLength run(5);
  const ScheduledLR step =
      LRSchedulerConfig(StepLRConfig{EpochsConfig{0.5}}).create(unit_sgd(), run);
  EXPECT_EQ(step.interval, Interval::step);
  expect_rates(step, {1, 1, 1, 0.1});
}

TEST(Durations, OnlyEpochsNeedTheLoadersLength) {
  RunOfLength run(std::nullopt);
  LRSchedulerConfig(WarmupCosine{StepsConfig{3}, StepsConfig{7}}).create(unit_sgd(), run);
  EXPECT_EQ(run.times_asked, 0);
  const LRSchedulerConfig config = WarmupCosine{StepsConfig{3}, EpochsConfig{2}};
  EXPECT_THAT(error_of([&] { config.create(unit_sgd(), run); }), HasSubstr("has no length"));
}

TEST(Durations, ThoseThatCannotWorkAreRefused) {
  EXPECT_THAT(error_of([] { scheduled(StepLRConfig{}); }), HasSubstr("step_size"));
  EXPECT_THAT(error_of([] { scheduled(StepLRConfig{StepsConfig{0}}); }),
              HasSubstr("at least one step"));
  EXPECT_THAT(error_of([] { EpochsConfig{1e300}.to_steps(5); }), HasSubstr("too many"));
  const WarmupStableDecayLRConfig crowded{StepsConfig{3}, StepsConfig{3}, StepsConfig{5}};
  EXPECT_THAT(error_of([&] { scheduled(crowded); }), HasSubstr("do not fit"));
}

TEST(OneCycle, HoldsItsLastRate) {
  const OneCycleLRConfig config{
      .max_duration = StepsConfig{4}, .pct_start = 0.5, .div_factor = 2, .final_div_factor = 5};
  expect_rates(scheduled(config), {0.5, 1, 0.55, 0.1, 0.1, 0.1});
}

TEST(OneCycle, PeaksAtTheOptimizersRateWhateverSchedulerCameFirst) {
  const LRSchedulerConfig cycle = OneCycleLRConfig{
      .max_duration = StepsConfig{4}, .pct_start = 0.5, .div_factor = 2, .final_div_factor = 5};
  for (const LRSchedulerConfig& first : {LRSchedulerConfig(StepLRConfig{StepsConfig{9}}), cycle}) {
    expect_rates(cycle.create(scheduled(first).optimizer), {0.5, 1, 0.55, 0.1});
  }
}

TEST(OneCycle, NeedsAMomentumToCycle) {
  const auto adagrad = AdagradConfig{.lr = 1}.create({{{at::zeros({1})}}});
  const LRSchedulerConfig config = OneCycleLRConfig{StepsConfig{4}};
  EXPECT_THAT(error_of([&] { config.create(adagrad); }), HasSubstr("set cycle_momentum to false"));
  EXPECT_EQ(adagrad->option(0, "lr"), 1);
}

TEST(Plateau, WatchesItsOwnMetricOrElseThePrimaryOne) {
  RunOfLength run(5);
  ReduceLROnPlateauConfig config{.patience = EpochsConfig{1.9}, .factor = 0.5};
  const ScheduledLR plateau = LRSchedulerConfig(config).create(unit_sgd(), run);
  EXPECT_EQ(plateau.monitor, "val/acc");
  EXPECT_EQ(plateau.interval, Interval::epoch);
  expect_rates(plateau, {1, 1, 1, 0.5, 0.5, 0.25});
  EXPECT_THAT(error_of([&] { scheduled(config); }), HasSubstr("primary_metric"));

  config.metric = MetricConfig{"val/loss", Mode::min};
  EXPECT_EQ(LRSchedulerConfig(config).create(unit_sgd(), run).monitor, "val/loss");
  config.min_lr = std::vector{0.1, 0.2};
  EXPECT_THAT(error_of([&] { scheduled(config); }), HasSubstr("2 rates for 1 parameter groups"));
}

TEST(Schedulers, RefuseTheStateOfAnotherKind) {
  const auto plateau = scheduled(ReduceLROnPlateauConfig{MetricConfig{"loss"}, 1, 0.5}).scheduler;
  const auto step = scheduled(StepLRConfig{StepsConfig{2}}).scheduler;
  EXPECT_THAT(error_of([&] { plateau->load_state_dict(step->state_dict()); }),
              HasSubstr("another kind"));
  EXPECT_THAT(error_of([&] { step->load_state_dict(plateau->state_dict()); }),
              HasSubstr("another kind"));
}

struct InverseConfig {
  double offset = 1;

  LRCurve curve(const SchedulerContext&) const {
    return {[offset = offset](double base, int64_t step) { return base / (offset + step); }};
  }
  static void describe(Fields<InverseConfig>& f) {
    f.tag("inverse");
    f.add("offset", &InverseConfig::offset, "The first divisor.");
  }
};

TEST(Schedulers, AUsersCurveSurvivesAFile) {
  const auto config = from_json<LRSchedulerConfig>(to_json(LRSchedulerConfig(InverseConfig{2})));
  expect_rates(scheduled(config), {0.5, 1.0 / 3, 0.25});
}

}  // namespace
}  // namespace nt::test
