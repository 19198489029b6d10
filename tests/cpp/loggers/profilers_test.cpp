#include "loggers/fixtures.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/profilers/action_times.hpp"
#include "nshtrainer/profilers/pytorch.hpp"
#include "nshtrainer/profilers/timing.hpp"

namespace nt::test {
namespace {

using ::testing::ContainsRegex;

Clock::time_point second(int count) { return Clock::time_point(std::chrono::seconds(count)); }

// `outer` runs from 0 to 10, around `inner` from 1 to 2 and from 3 to 6.
ActionTimes nested_times() {
  ActionTimes times;
  times.start("outer", second(0));
  for (const auto& [from, to] : {std::pair(1, 2), std::pair(3, 6)}) {
    times.start("inner", second(from));
    times.stop("inner", second(to));
  }
  times.stop("outer", second(10));
  return times;
}

TEST(ActionTimes, TheTableSeparatesOwnTimeFromTotal) {
  EXPECT_THAT(nested_times().table(true, second(20)),
              ContainsRegex("outer +10.00  s +10.00  s +1 +50.0% +6.00  s +30.0%\n"
                            "inner +4.00  s +2.00  s +2 +20.0% +4.00  s +20.0%\n20.00  s in all"));
  EXPECT_THAT(nested_times().table(false, second(20)), ContainsRegex("inner +4.00  s +2.00  s\n"));
}

TEST(ActionTimes, TheTreeShowsNestingUpToItsRestriction) {
  EXPECT_THAT(nested_times().tree(1), ContainsRegex("\n  inner +4.00  s +2.00  s +3.00  s +2 "));
  EXPECT_THAT(nested_times().tree(0.5), AllOf(HasSubstr("outer"), Not(HasSubstr("inner"))));
}

TEST(ActionTimes, ActionsMayOverlapButMustHaveStarted) {
  ActionTimes times;
  times.start("a", second(0));
  times.start("b", second(1));
  times.stop("a", second(3));
  times.stop("b", second(7));
  EXPECT_THAT(times.table(false, second(7)), ContainsRegex("b +6.00  s.*\na +3.00  s"));
  EXPECT_THAT(error_of([&] { times.stop("a"); }), HasSubstr("\"a\"; it is not running"));
}

class Profiling : public ::testing::Test {
 protected:
  // Fits, and returns the report.
  std::string profile(const ProfilerConfig& profiler, int64_t batches) {
    config.profiler = profiler;
    Trainer trainer(config);
    fit(trainer, batches, [] { const Profiled mine("mine"); });
    output = trainer.settings().folder / "profile";
    return read_file(output / "fit-run_profile.txt");
  }

  TempFolder folder;
  Captured captured;
  TrainerConfig config = config_in(folder.path());
  std::filesystem::path output;
};

TEST_F(Profiling, SimpleCountsEachHookPhaseAndUserAction) {
  const std::string report = profile(SimpleProfilerConfig{}, 7);
  for (const std::string action : {"training_step", "backward", "on_train_batch_end", "mine"}) {
    EXPECT_THAT(report, ContainsRegex("\n" + action + " [^\n]*s +7 "));
  }
  EXPECT_THAT(report, ContainsRegex("\non_train_epoch_end [^\n]*s +1 "));
  EXPECT_EQ(Profiler::active(), nullptr);
}

TEST_F(Profiling, AdvancedShowsWhatRanInsideWhat) {
  EXPECT_THAT(profile(AdvancedProfilerConfig{}, 2),
              ContainsRegex("\n    training_step [^\n]*\n      mine "));
}

TEST_F(Profiling, PyTorchRecordsThreeBatchesAndWritesATrace) {
  const std::string report =
      profile(PyTorchProfilerConfig{.group_by_input_shapes = true, .row_limit = -1}, 9);
  EXPECT_THAT(report, ContainsRegex("aten::mm \\[1, 2\\] \\[2, 1\\] +3 "));
  const Value trace = read_json_file(output / "fit-run_profile.pt.trace.json");
  const auto is_mine = [](const Value& event) { return event.at("name") == "mine"; };
  EXPECT_EQ(std::ranges::count_if(trace.at("traceEvents").as_list(), is_mine), 3);
}

TEST_F(Profiling, PyTorchReportsEvenOneBatch) {
  const std::string report = profile(
      PyTorchProfilerConfig{.export_to_chrome = false, .row_limit = 1, .sort_by_key = "count"}, 1);
  EXPECT_THAT(report, ContainsRegex("─\naten::[^\n]*\n$"));
  EXPECT_FALSE(std::filesystem::exists(output / "fit-run_profile.pt.trace.json"));
}

TEST_F(Profiling, ANamedProfilerPrintsItsReportEvenIfTheRunFails) {
  config.profiler = "simple";
  Trainer trainer(config);
  EXPECT_THROW(fit(trainer, 2, [] { throw Error("broken"); }), Error);
  EXPECT_THAT(captured.output, AllOf(HasSubstr("Profile of fit"), HasSubstr("training_step")));
}

TEST_F(Profiling, WhatCannotBeHonouredIsRefused) {
  const auto refusal = [&](const PyTorchProfilerConfig& profiler) {
    return error_of<UsageError>([&] { profile(profiler, 1); });
  };
  EXPECT_THAT(refusal({.sort_by_key = "cuont"}), HasSubstr("did you mean \"count\"?"));
  EXPECT_THAT(refusal({.table_kwargs = Dict{{"header", "x"}}}), HasSubstr("table_kwargs"));
  EXPECT_THAT(refusal({.additional_profiler_kwargs = {{"with_stack", true}}}),
              HasSubstr("with_stack"));
}

}  // namespace
}  // namespace nt::test
