#include <csignal>

#include "cluster/fixtures.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/subprocess.hpp"

namespace nt::test {
namespace {

namespace fs = std::filesystem;

// Has stand-ins for the schedulers' commands, in a folder whose name a shell would mangle.
class RequeueTest : public ::testing::Test {
 protected:
  RequeueTest() {
    for (const char* name : {"scontrol", "brequeue"}) {
      write_file(programs / name, "#!/bin/sh\nprintf '%s|' \"$@\" >>\"${0%/*}/calls\"\n");
      fs::permissions(programs / name, fs::perms::owner_all);
    }
  }

  std::string calls() const {
    return fs::exists(programs / "calls") ? read_file(programs / "calls") : "";
  }

  static Variables nshrunner() {
    return {{"NSHRUNNER_SESSION_ID", "1"},
            {"NSHRUNNER_SESSION_DIR", "session"},
            {"NSHRUNNER_SUBMIT_TIMEOUT_SIGNAL", "SIGURG"},
            {"NSHRUNNER_SUBMIT_PREEMPT_SIGNAL", "SIGTERM"}};
  }

  TempFolder folder;
  fs::path programs = folder.path() / "it's $a folder";
  Variables path{{"PATH", programs}};
  Captured captured;
};

TEST_F(RequeueTest, SlurmRequeuesOneElementOfAnArray) {
  const auto job = sbatch();
  EXPECT_THAT(detect_cluster()->requeue_signals(), ElementsAre(SIGUSR1));
  detect_cluster()->requeue();
  const Variables array{{"SLURM_ARRAY_JOB_ID", "4240"}, {"SLURM_ARRAY_TASK_ID", "2"}};
  detect_cluster()->requeue();
  EXPECT_EQ(calls(), "requeue|4242|requeue|4240_2|");
  EXPECT_THAT(captured.warnings, IsEmpty());
}

TEST_F(RequeueTest, AFailingCommandWarns) {
  const auto job = sbatch();
  write_file(programs / "scontrol", "#!/bin/sh\nexit 1\n");
  fs::permissions(programs / "scontrol", fs::perms::owner_all);
  detect_cluster()->requeue();
  EXPECT_THAT(captured.warnings, ElementsAre(HasSubstr("`scontrol requeue 4242` failed")));
}

TEST_F(RequeueTest, SignalsComeFromTheConfigAndFromNshrunner) {
  const auto job = sbatch();
  const auto cluster = named(SLURMEnvironmentPlugin{.requeue_signal = "SIGHUP"});
  EXPECT_THAT(cluster->requeue_signals(), ElementsAre(SIGHUP));
  const auto runner = nshrunner();
  EXPECT_THAT(cluster->requeue_signals(), ElementsAre(SIGURG, SIGTERM, SIGHUP));
  EXPECT_THAT(detect_cluster()->requeue_signals(), ElementsAre(SIGURG, SIGTERM));
  EXPECT_THAT(error_of([] { named(SLURMEnvironmentPlugin{.requeue_signal = "SIGKILL"}); }),
              HasSubstr("requeue_signal"));
}

TEST_F(RequeueTest, TurningItOffHoldsUnderNshrunnerToo) {
  const auto job = sbatch();
  const auto runner = nshrunner();
  const auto cluster = named(SLURMEnvironmentPlugin{.auto_requeue = false});
  EXPECT_THAT(cluster->requeue_signals(), IsEmpty());
  cluster->requeue();
  EXPECT_EQ(calls(), "");
  EXPECT_EQ(cluster->job_id(), "4242");
}

TEST_F(RequeueTest, LsfRequeuesOnlyOnNshrunnersSignals) {
  const Variables job{{"LSB_JOBID", "77"}, {"LSB_JOBINDEX", "0"}};
  EXPECT_THAT(detect_cluster()->requeue_signals(), IsEmpty());
  const auto runner = nshrunner();
  EXPECT_THAT(detect_cluster()->requeue_signals(), ElementsAre(SIGURG, SIGTERM));
  detect_cluster()->requeue();
  EXPECT_EQ(calls(), "77|");
}

TEST_F(RequeueTest, LsfLeavesAnExitScriptIfThereIsAFolderForIt) {
  const fs::path scripts = folder.path() / "scripts";
  const Variables job{{"LSB_JOBID", "77"},
                      {"LSB_JOBINDEX", "3"},
                      {"LSF_BINDIR", programs},
                      {"NSHRUNNER_LSF_EXIT_SCRIPT_DIR", scripts}};
  detect_cluster()->requeue();
  EXPECT_EQ(calls(), "77[3]|");
  EXPECT_THAT(captured.warnings, ElementsAre(HasSubstr("exit script")));

  fs::create_directory(scripts);
  detect_cluster()->requeue();
  EXPECT_EQ(calls(), "77[3]|");
  Subprocess script({scripts / "requeue_77[3].sh"});
  EXPECT_TRUE(script.output(Clock::now() + std::chrono::minutes(1)));
  EXPECT_EQ(calls(), "77[3]|77[3]|");
}

}  // namespace
}  // namespace nt::test
