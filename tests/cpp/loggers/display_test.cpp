#include <thread>

#include "loggers/fixtures.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::test {
namespace {

// What a fit prints. Its second batch is slow, so that the bar is due to be redrawn.
std::string shown(std::optional<size_t> width, int64_t batches, int64_t max_steps = -1) {
  const TempFolder folder;
  const Captured captured(width);
  TrainerConfig config = config_in(folder.path());
  config.loggers = std::vector<LoggerConfig>();
  config.max_steps = max_steps;
  config.enable_progress_bar = true;
  Trainer trainer(config);
  fit(trainer, batches, [&] {
    if (trainer.global_step() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(110));
  });
  return captured.output;
}

TEST(Display, AWideScreenGetsTheBarTheTimeLeftTheRateAndTheMetrics) {
  EXPECT_THAT(shown(100, 10), ::testing::ContainsRegex(
                                  "\rEpoch 0  (█){6}(░){24}   2/10  [0-9:]+ left  [0-9.]+ [a-z/]+  "
                                  "count=0.5000"));
}

TEST(Display, ANarrowScreenKeepsTheMetricsLongerThanTheRateAndNeverWraps) {
  EXPECT_THAT(shown(42, 10),
              ::testing::ContainsRegex("\rEpoch 0   2/10  [0-9:]+ left  count=0.5000"));
  for (const size_t width : {1, 12, 30, 60}) {
    std::istringstream frames(shown(width, 3));
    for (std::string frame; std::getline(frames, frame, '\r');) {
      EXPECT_TRUE(frame.ends_with('\n') || display_width(frame) < width) << frame;
    }
  }
}

TEST(Display, AnEpochsLineBreaksBetweenItsParts) {
  EXPECT_THAT(shown(36, 10), ::testing::EndsWith("\n  count=4.500\n"));
}

TEST(Display, TheBarEndsWhereMaxStepsWill) { EXPECT_THAT(shown(100, 10, 4), HasSubstr(" 2/4 ")); }

TEST(Display, ALogGetsAFewPlainLines) {
  const std::string log = shown(std::nullopt, 10000);
  EXPECT_THAT(
      log, AllOf(HasSubstr("Epoch 0  10000/10000"), Not(HasSubstr("\r")), Not(HasSubstr("\x1b"))));
  EXPECT_LT(std::ranges::count(log, '\n'), 10);
}

}  // namespace
}  // namespace nt::test
