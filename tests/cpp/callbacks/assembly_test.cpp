#include "callbacks/fixtures.hpp"
#include "nshtrainer/config/json.hpp"

namespace nt::test {
namespace {

struct Labelled final : Callback {
  explicit Labelled(std::string text) : label(std::move(text)) {}
  std::string state_key() const override { return label; }
  std::string label;
};

struct UrgentConfig {
  std::string label;
  static constexpr CallbackMetadata metadata{.priority = 1, .ignore_if_exists = true};

  std::shared_ptr<Callback> create(const RunSettings& settings) const {
    return std::make_shared<Labelled>(label + " in " + settings.id);
  }
  static void describe(Fields<UrgentConfig>& f) {
    f.tag("urgent");
    f.add("label", &UrgentConfig::label, "Tells it from others.");
  }
};

std::vector<std::string> keys_of(Trainer& trainer) {
  std::vector<std::string> keys;
  for (const auto& callback : trainer.callbacks()) keys.push_back(callback->state_key());
  return keys;
}

TEST_F(CallbackTest, AUsersConfigLoadsByNameAndTakesItsPlaceByPriority) {
  CallbackConfig::register_class<UrgentConfig>();
  config.id = "run";
  config.callbacks = from_json<std::vector<CallbackConfig>>(
      R"([{"name": "epoch_timer"}, {"name": "urgent", "label": "a"}, {"name": "urgent"}])");
  const auto keys = keys_of(make_trainer({std::make_shared<Labelled>("given")}));
  const std::vector<std::string> expected = {"a in run",
                                             "DirectorySetupCallback",
                                             "LearningRateMonitor",
                                             "LogEpochCallback",
                                             "RLPSanityChecksCallback",
                                             "DebugFlagCallback",
                                             "EpochTimerCallback",
                                             "given"};
  EXPECT_EQ(std::vector(keys.begin(), keys.begin() + std::ssize(expected)), expected);
}

TEST_F(CallbackTest, BarebonesKeepsOnlyThePredictionWriter) {
  config.barebones = true;
  config.log_every_n_steps.reset();
  config.callbacks = {EpochTimerCallbackConfig{}, DistributedPredictionWriterConfig{}};
  EXPECT_THAT(keys_of(make_trainer()), ElementsAre("DistributedPredictionWriter"));
  config.shared_parameters.emplace();
  EXPECT_THAT(error_of([&] { make_trainer(); }), HasSubstr("shared_parameters"));
}

TEST_F(CallbackTest, AModelsCallbackReplacesTheTrainersOfItsClass) {
  struct Bringer final : OneWeight {
    Callbacks configure_callbacks() override { return {std::make_shared<Labelled>("model")}; }
  } bringer;
  make_trainer({std::make_shared<Labelled>("trainer")}).fit(bringer, numbers({1}));
  EXPECT_THAT(keys_of(*trainer),
              AllOf(::testing::Contains("model"), Not(::testing::Contains("trainer"))));
}

}  // namespace
}  // namespace nt::test
