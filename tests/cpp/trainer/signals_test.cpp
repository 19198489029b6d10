#include "nshtrainer/support/signals.hpp"

#include <csignal>
#include <thread>

#include "nshtrainer/core/cluster.hpp"
#include "trainer/fixture.hpp"

namespace nt::test {

using Signals = TrainerTest;

TEST_F(Signals, OneFromAnotherThreadEndsTheWindowAndSaves) {
  model_.train = [&](const Example&, int64_t index) {
    if (index == 5) std::jthread([] { std::raise(SIGTERM); }).join();
    return model_.weight.sum();
  };
  Trainer trainer(local({.accumulate_grad_batches = 4}));
  EXPECT_EQ(error_of<Interrupted>([&] { trainer.run(Entry::fit, model_, values(range(20)), {}); }),
            "stopped by SIGTERM");
  EXPECT_EQ(model_.seen.size(), 8);

  Probe resumed;
  Trainer(local({.accumulate_grad_batches = 4}))
      .fit(resumed, values(range(20)), {.ckpt_path = "last"});
  EXPECT_EQ(resumed.seen.front(), 8);
}

TEST_F(Signals, ARequeueDuringSetUpWaitsForItsEnd) {
  struct Scheduler : ClusterEnvironment {
    std::string name() const override { return "test"; }
    bool launches_ranks() const override { return false; }
    Ranks ranks(const RankRequest&) const override { return {}; }
    Rendezvous rendezvous(const Ranks&) const override { return {}; }
    std::vector<int> requeue_signals() const override { return {SIGUSR2}; }
    void requeue() override { ++requeues; }
    int requeues = 0;
  };
  struct Signalled : Probe {
    void prepare_data() override { std::raise(SIGUSR2); }
  } model;
  const auto scheduler = std::make_shared<Scheduler>();
  Trainer trainer(local(), {.plugins = {scheduler}});
  EXPECT_EQ(error_of<Interrupted>([&] { trainer.run(Entry::fit, model, values(range(4)), {}); }),
            "stopped to be requeued");
  EXPECT_EQ(scheduler->requeues, 1);

  const auto saved = trainer.settings().folder / "hpc_ckpt_1.ckpt";
  Trainer(local()).fit(model_, values(range(4)), {.ckpt_path = saved});
  EXPECT_EQ(model_.seen, (std::vector<double>{0, 1, 2, 3}));
}

TEST_F(Signals, TheHostsHandlerOfARequeueSignalStillRuns) {
  static volatile std::sig_atomic_t calls = 0;
  const auto before = std::signal(SIGUSR2, [](int) { calls = calls + 1; });
  {
    const SignalWatch watch({SIGUSR2});
    std::raise(SIGUSR2);
    std::raise(SIGTERM);
    EXPECT_EQ(SignalWatch::pending(), Interruption::requeue);
  }
  std::raise(SIGUSR2);
  EXPECT_EQ(calls, 2);
  EXPECT_EQ(SignalWatch::pending(), std::nullopt);
  std::signal(SIGUSR2, before);
}

}  // namespace nt::test
