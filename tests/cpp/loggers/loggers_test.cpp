#include <ATen/ops/arange.h>

#include "loggers/fixtures.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/loggers/actsave.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"

namespace nt::test {
namespace {

struct Recording final : Logger {
  std::string name() const override { return "recording"; }
  void log_hyperparams(const Value&) override {}
  void log_metrics(const Numbers& metrics, int64_t) override {
    if (fails) throw std::runtime_error("no route");
    counts.push_back(metrics.at("count"));
  }

  bool fails = false;
  std::vector<double> counts;
};

struct RecordingConfig {
  bool enabled = true;
  int64_t priority = 0;
  std::optional<std::filesystem::path> log_dir;

  static std::shared_ptr<Logger> create(const RunSettings&) {
    return std::make_shared<Recording>();
  }
  static void describe(Fields<RecordingConfig>& f) {
    f.tag("recording");
    describe_logger(f);
  }
};

std::vector<std::string> logger_names(Trainer& trainer) {
  std::vector<std::string> names;
  for (const auto& logger : trainer.loggers()) names.push_back(logger->name());
  return names;
}

// The Python tests run this one too, and give its files to TensorBoard's reader.
TEST(Loggers, ByDefaultAreTensorBoardAndCsv) {
  const TempFolder folder;
  const char* kept = std::getenv("NSHTRAINER_TEST_OUTPUT");
  Trainer trainer(config_in(kept != nullptr ? kept : folder.path()));
  fit(trainer, 4);
  TensorBoardLogger& board = *TensorBoardLogger::among(trainer.loggers());
  board.log_text("note", "**café**", 4);
  board.log_histogram("squares", at::arange(5).square(), 4);
  board.save();

  EXPECT_THAT(logger_names(trainer), ElementsAre("tensorboard", "csv"));
  EXPECT_EQ(read_file(trainer.settings().folder / "log/csv/run/metrics.csv"),
            "count,epoch,step\n0.0,0,0\n0.5,0,1\n1.0,0,2\n1.5,0,3\n");
}

TEST(Loggers, ARegisteredOneIsBuiltByNameAndOrderedByPriority) {
  const TempFolder folder;
  LoggerConfig::register_class<RecordingConfig>();
  TrainerConfig config = config_in(folder.path());
  config.loggers = from_json<std::vector<LoggerConfig>>(R"([
      {"name": "csv"}, {"name": "tensorboard", "priority": 0}, {"name": "csv", "enabled": false},
      {"name": "recording", "priority": 1}])");
  Trainer trainer(config);
  fit(trainer, 2);
  ASSERT_THAT(logger_names(trainer), ElementsAre("recording", "csv", "tensorboard"));
  EXPECT_THAT(dynamic_cast<Recording&>(*trainer.loggers()[0]).counts, ElementsAre(0, 0.5));
}

TEST(Loggers, OneThatFailsWarnsOnceAndTrainingGoesOn) {
  const TempFolder folder;
  const Captured captured;
  const auto failing = std::make_shared<Recording>();
  const auto sound = std::make_shared<Recording>();
  failing->fails = true;
  Trainer trainer(config_in(folder.path()), {.loggers = {failing, sound}});
  fit(trainer, 3);
  warn("after the run");

  EXPECT_THAT(sound->counts, ElementsAre(0, 0.5, 1));
  EXPECT_THAT(captured.warnings, ElementsAre(HasSubstr("no route"), "after the run"));
  EXPECT_THAT(read_file(trainer.settings().folder / "stdio/nshtrainer.log"),
              AllOf(HasSubstr("warning: the recording logger failed"), Not(HasSubstr("after"))));
}

TEST(Loggers, TensorBoardRecoversFromAFailedWrite) {
  const TempFolder folder;
  const auto blocked = folder.path() / "log";
  write_file(blocked, "");
  TensorBoardLogger logger(blocked);
  logger.log_text("lost", "", 0);
  EXPECT_THROW(logger.save(), IoError);
  std::filesystem::remove(blocked);
  logger.log_text("kept", "", 1);
  logger.save();
  EXPECT_THAT(read_file(*std::filesystem::directory_iterator(blocked)),
              AllOf(HasSubstr("brain.Event:2"), HasSubstr("kept")));
}

TEST(Loggers, WhatNeedsPythonIsRefused) {
  const auto refusal = [](const TrainerConfig& config) {
    return error_of<UsageError>([&] { Trainer trainer(config); });
  };
  EXPECT_THAT(
      refusal({.loggers = std::vector<LoggerConfig>{TensorboardLoggerConfig{.log_graph = true}}}),
      HasSubstr("log_graph"));
  EXPECT_THAT(refusal({.actsave_logger = ActSaveLoggerConfig{}}), HasSubstr("nshutils"));
}

}  // namespace
}  // namespace nt::test
