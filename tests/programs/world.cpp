// Ranks that follow a script: each argument is a step, as `STEP`, `STEP=VALUE` or `RANK:STEP`.

#include "nshtrainer/distributed/world.hpp"

#include <ATen/Parallel.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <map>
#include <span>
#include <thread>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"

namespace {

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* value = std::getenv(name);
  return value ? value : otherwise;
}

int64_t number(const char* name, int64_t otherwise) {
  return std::stol(variable(name, std::to_string(otherwise)));
}

class VariableCluster final : public nt::ClusterEnvironment {
 public:
  std::string name() const override { return "variables"; }
  bool launches_ranks() const override { return !variable("RANK").empty(); }

  nt::Ranks ranks(const nt::RankRequest&) const override {
    const int64_t size = number("WORLD_SIZE", 2);
    const int64_t here = number("LOCAL_WORLD_SIZE", size);
    const int64_t rank = number("RANK", number("NODE_RANK", 0) * here);
    return {rank, rank % here, rank / here, size, size / here};
  }

  nt::Rendezvous rendezvous(const nt::Ranks&) const override {
    return {.host = variable("MASTER_ADDR", "127.0.0.1"),
            .port = static_cast<int>(number("MASTER_PORT", 0)),
            .served = !variable("ATTEMPT").empty(),
            .attempt = variable("ATTEMPT")};
  }
};

class Rank {
 public:
  void run(std::span<char*> steps) {
    for (std::string step : steps) {
      if (std::isdigit(step[0])) {
        if (step[0] - '0' != rank()) continue;
        step.erase(0, 2);
      }
      const size_t equals = step.find('=');
      value_ = equals == std::string::npos ? "" : step.substr(equals + 1);
      steps_.at(step.substr(0, equals))();
    }
  }

  /// Ends as a trainer does after an error; the world prints the errors that it knows.
  int fail(const std::exception& error) {
    if (world_) world_->report_failure(error.what());
    if (!world_ || !world_->first_failure()) std::fprintf(stderr, "%s\n", error.what());
    if (forked_) ::_exit(1);
    return 1;
  }

 private:
  int64_t rank() const { return world_ ? world_->ranks().global : cluster_.ranks({}).global; }

  void say(const auto&... parts) const {
    std::puts(nt::concat(rank(), ' ', parts...).c_str());
    std::fflush(stdout);
  }

  double sum(c10d::ProcessGroup& group) const {
    std::vector tensors = {at::ones({1 << 16}).mul(rank() + 1)};
    group.allreduce(tensors)->wait();
    return tensors[0].mean().item<double>();
  }

  void await_file() const {
    while (!std::filesystem::exists(value_)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  void finish_temporary() {
    if (forked_) ::_exit(0);
    groups_.clear();
    try {
      world_->wait();
    } catch (const nt::Error& error) {
      say("caught ", error.what());
    }
    world_.reset();
  }

  static void start_worker() {
    if (::fork() != 0) return;
    while (true) ::pause();
  }

  void run_worker_to_its_exit() {
    if (::fork() == 0) {
      world_->report_failure("a worker is no rank");
      world_.reset();
      std::exit(7);
    }
    int status = 0;
    ::wait(&status);
    say("worker ", WEXITSTATUS(status));
  }

  void try_group() {
    try {
      groups_.push_back(world_->create_group(c10::kCPU));
    } catch (const nt::Error& error) {
      say("caught ", error.what());
    }
  }

  const VariableCluster cluster_;
  const nt::Duration timeout_{number("TIMEOUT", 100)};
  std::shared_ptr<nt::World> world_;
  std::vector<c10::intrusive_ptr<c10d::ProcessGroup>> groups_;
  std::optional<nt::SignalWatch> signals_;
  bool forked_ = false;
  std::string value_;

  const std::map<std::string, std::function<void()>> steps_ = {
      {"join", [&] { world_ = nt::World::shared(cluster_, cluster_.ranks({}), timeout_); }},
      {"temporary", [&] { world_ = nt::World::temporary(std::stol(value_), timeout_); }},
      {"launch", [&] { world_->launch(); }},
      {"spawn", [&] { world_->launch({value_, "join", "share", "group", "sum"}); }},
      {"fork",
       [&] {
         world_->fork();
         forked_ = rank() != 0;
       }},
      {"finish", [&] { finish_temporary(); }},
      {"share", [&] { say("shared ", world_->share(nt::concat(value_, rank()))); }},
      {"group", [&] { groups_.push_back(world_->create_group(c10::kCPU)); }},
      {"try_group", [&] { try_group(); }},
      {"set", [&] { world_->store()->set(value_, value_); }},
      {"get", [&] { world_->store()->get(value_); }},
      {"sum", [&] { say("sum ", sum(*groups_.at(value_.empty() ? 0 : std::stoul(value_)))); }},
      {"train",
       [&] {
         while (true) sum(*groups_.at(0));
       }},
      {"address", [&] { say("address ", world_->gloo_address().value_or("none")); }},
      {"threads", [&] { say("threads ", at::get_num_threads()); }},
      {"compute", [&] { at::ones({1 << 20}).exp(); }},
      {"pid", [&] { say("pid ", ::getpid()); }},
      {"say", [&] { say(value_); }},
      {"chdir", [&] { std::filesystem::current_path(value_); }},
      {"await", [&] { await_file(); }},
      {"worker", start_worker},
      {"brief_worker", [&] { run_worker_to_its_exit(); }},
      {"watch_signals", [&] { signals_.emplace(); }},
      {"stop", [&] { world_->expect_stop(); }},
      {"throw", [&] { throw nt::Error(value_); }},
      {"exit", [&] { std::exit(std::stoi(value_)); }},
      {"signal", [&] { std::raise(std::stoi(value_)); }},
  };
};

}  // namespace

int main(int argc, char** argv) {
  Rank rank;
  try {
    rank.run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    return rank.fail(error);
  }
}
