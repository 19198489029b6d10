#include "callbacks/fixtures.hpp"
#include "nshtrainer/checkpoint/torch_file.hpp"

namespace nt::test {
namespace {

TEST_F(CallbackTest, TheAverageAndThePatienceSurviveAResume) {
  config.id = "run";
  config.callbacks = {EMACallbackConfig{.decay = 0.75}};
  config.early_stopping = {.metric = MetricConfig{"score", Mode::max}, .patience = 1};
  fit({2, 2});  // The weight goes 1, 0, -1, and after the resume -2, -3.
  const auto path = folder.path() / "saved.ckpt";
  trainer->save_checkpoint(path);
  const Value saved = read_torch_file(path).state;
  EXPECT_EQ(as_tensor(saved.at("state_dict").at("weight")).item<double>(), 0.3125);

  config.max_epochs = 9;
  OneWeight resumed;
  make_trainer().fit(resumed, numbers({2, 2}), numbers({0}), {.ckpt_path = path});
  EXPECT_THAT(resumed.validated_weights, ElementsAre(-0.94921875));
  EXPECT_EQ(resumed.value(), -3);
}

}  // namespace
}  // namespace nt::test
