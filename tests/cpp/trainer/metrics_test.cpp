#include <ATen/ops/scalar_tensor.h>

#include "trainer/ranks_fixture.hpp"

namespace nt::test {
namespace {

constexpr double kJustOverOne = 1 + 0x1p-40;

class LoggedValues : public SeveralRanks {
 protected:
  void log_while_training(const std::function<void()>& log) {
    model_.train = [this, log](const Example& batch, int64_t) {
      log();
      return StepOutput((model_.weight * batch.data).mean());
    };
  }
};

struct BatchCount final : StatefulMetric {
  std::optional<MetricValue> latest() const override { return std::nullopt; }
  MetricValue compute() override { return count; }
  void reset() override { count = 0; }
  Value state_dict() const override { return count; }
  void load_state_dict(const Value& state) override { count = state.as_double(); }
  double count = 0;
};

TEST_F(LoggedValues, KeepTheirPrecisionAcrossRanksAndACheckpoint) {
  log_while_training([&] {
    const LogOptions options{.on_step = true, .on_epoch = true, .sync_dist = true};
    model_.log("wide", at::scalar_tensor(kJustOverOne, at::kDouble), options);
    model_.log("plain", kJustOverOne, options);
  });
  const auto report = [](nt::Run& run) {
    MetricLog restored;
    restored.load_state_dict(run.metrics().state_dict({}), {});
    List numbers;
    for (const char* name : {"wide_step", "wide_epoch", "plain_epoch"}) {
      numbers.emplace_back(restored.callback_metrics().at(name).tensor().item<double>());
    }
    return numbers;
  };
  EXPECT_EQ(fit_and_ask(on(2), model_, values(range(4)), report),
            List(2, List{kJustOverOne, kJustOverOne, 1.0}));
}

TEST_F(LoggedValues, OfAnEpochsLastStepAreReducedIfTheyAskForIt) {
  log_while_training([&] { model_.log("rank", rank(), {.on_epoch = true, .sync_dist = true}); });
  const auto report = [](nt::Run& run) { return run.metrics().require("rank_step", "the test"); };
  EXPECT_EQ(fit_and_ask(on(2), model_, values(range(4)), report), List(2, 0.5));
}

TEST_F(LoggedValues, OfRankZeroAloneStaySoAfterAResume) {
  log_while_training(
      [&] { model_.log("own", rank(), {.on_epoch = true, .rank_zero_only = true}); });
  const std::string path = folder_.path() / "last_batch.ckpt";
  Trainer(on(2),
          after_batch([&](nt::Run& run) { dynamic_cast<Trainer&>(run).save_checkpoint(path); }))
      .fit(model_, values(range(4)));
  Trainer resumed(on(2, {.id = "resumed"}));
  resumed.fit(model_, values(range(4)), {.ckpt_path = path});
  EXPECT_EQ(resumed.metrics().require("own_epoch", "the test"), 0);
}

TEST_F(LoggedValues, OfAFailedEntryPointDoNotCountInTheNext) {
  const auto batches = std::make_shared<BatchCount>();
  model_.validate = [&](const Example& batch) {
    ++batches->count;
    model_.log("batches", batches);
    if (batch.data.item<float>() < 0) throw UsageError("a bad sample");
  };
  Trainer trainer(local());
  EXPECT_THROW(trainer.validate(model_, values({1, -1})), UsageError);
  EXPECT_EQ(trainer.validate(model_, values({1, 2, 3}))[0].at("batches"), 3);
}

}  // namespace
}  // namespace nt::test
