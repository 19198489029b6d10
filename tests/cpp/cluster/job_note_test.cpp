#include "nshtrainer/distributed/job_note.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "cluster/fixtures.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {
namespace {

// Each step of a job is a copy of this process, so all have one command line.
class JobNotes : public ::testing::Test {
 protected:
  struct Step {
    std::optional<int64_t> restarts = 0;
    std::string id = "new";
    Value config;
    Value hyperparameters;
    std::string job = "12";
    bool finishes = false;
    bool stays = false;
  };

  ~JobNotes() override {
    for (const pid_t step : running_) end(step);
  }

  /// The run that the step's fit belongs to, or its error.
  std::string run(const Step& step) {
    const auto answer = root_.path() / "answer";
    const pid_t process = ::fork();
    if (process == 0) {
      JobNote note(root_.path(), {step.job, step.restarts}, step.id, step.config);
      try {
        const bool resumes = note.begin(step.hyperparameters);
        write_file(answer, (resumes ? "resumes " : "starts ") + note.run_id());
      } catch (const UsageError& error) {
        write_file(answer, error.what());
      }
      if (step.finishes) note.finish();
      std::raise(SIGSTOP);
    }
    ::waitpid(process, nullptr, WUNTRACED);
    step.stays ? running_.push_back(process) : end(process);
    return read_file(answer);
  }

  void kill_job() {
    for (const pid_t step : std::exchange(running_, {})) end(step);
  }

  TempFolder root_;

 private:
  static void end(pid_t process) {
    ::kill(process, SIGKILL);
    ::waitpid(process, nullptr, 0);
  }

  std::vector<pid_t> running_;
};

TEST_F(JobNotes, ARestartResumesItsOwnJobsRunWhateverItsSettings) {
  EXPECT_EQ(run({.id = "a", .config = "monday", .hyperparameters = 8}), "starts a");
  EXPECT_EQ(run({.restarts = 1, .job = "../12"}), "starts new");
  EXPECT_EQ(run({.restarts = 1, .config = "tuesday", .hyperparameters = 16}), "resumes a");
  EXPECT_EQ(run({.restarts = 2, .finishes = true}), "resumes a");
  EXPECT_EQ(run({.restarts = 3}), "starts new");
}

TEST_F(JobNotes, TheCommandAfterAKilledOneIsNoRestart) {
  run({.id = "a"});
  EXPECT_EQ(run({.id = "b"}), "starts b");
}

TEST_F(JobNotes, ARunThatIsAliveIsNotTakenOver) {
  run({.restarts = std::nullopt, .id = "a", .stays = true});
  EXPECT_EQ(run({.restarts = std::nullopt, .id = "b", .stays = true}), "starts b");
  kill_job();
  EXPECT_EQ(run({.restarts = std::nullopt, .stays = true}), "resumes a");
  EXPECT_EQ(run({.restarts = std::nullopt, .stays = true}), "resumes b");
}

TEST_F(JobNotes, RunsOfOneCommandAreToldApartByConfigAndId) {
  run({.id = "a", .config = Dict{{"seed", 1}}, .finishes = true});
  run({.id = "b", .config = Dict{{"seed", 2}}});
  run({.id = "c", .config = Dict{{"seed", 3}}});
  run({.id = "d", .config = Dict{{"seed", 3}}});
  EXPECT_EQ(run({.restarts = 1, .config = Dict{{"seed", 1}}}), "starts new");
  EXPECT_EQ(run({.restarts = 1, .id = "d", .config = Dict{{"seed", 3}}}), "resumes d");
  EXPECT_EQ(run({.restarts = 1, .config = Dict{{"seed", 3}}}), "resumes c");
  EXPECT_EQ(run({.restarts = 1, .config = Dict{{"seed", 2}}}), "resumes b");
}

TEST_F(JobNotes, AnotherRunsHyperparametersAreRefusedAndItsNoteStays) {
  run({.id = "a", .hyperparameters = 0.1, .finishes = true});
  run({.id = "b", .hyperparameters = 0.2});
  EXPECT_THAT(run({.restarts = 1, .hyperparameters = 0.1, .finishes = true}),
              ::testing::HasSubstr("run \"b\", but that had other hyperparameters"));
  EXPECT_EQ(run({.restarts = 1, .hyperparameters = 0.2}), "resumes b");
}

TEST_F(JobNotes, EachTrainerOfAProgramHasItsOwn) {
  run({.id = "a"});
  const JobNote first(root_.path(), {"12", 1}, "b", {});
  const JobNote second(root_.path(), {"12", 1}, "c", {});
  EXPECT_EQ(first.run_id(), "a");
  EXPECT_EQ(second.run_id(), "c");
}

}  // namespace
}  // namespace nt::test
