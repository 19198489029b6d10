#include "nshtrainer/support/background.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <latch>

#include "helpers.hpp"

namespace nt::test {

TEST(Background, AJobsErrorReachesTheCallerOnce) {
  Background background;
  background.start([] { throw IoError("disk full"); });
  EXPECT_EQ(error_of([&] { background.wait(); }), "disk full");
  EXPECT_NO_THROW(background.wait());
}

TEST(Background, AForkedChildDoesNotWaitForItsParentsThread) {
  std::latch started(1);
  std::latch release(1);
  auto background = std::make_unique<Background>();
  background->start([&] {
    started.count_down();
    release.wait();
  });
  // A thread that is starting holds a lock of the address sanitizer's, which a fork would keep.
  started.wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(10);
    const bool was_busy = background->busy();
    bool ran = false;
    background->start([&] { ran = true; });
    background.reset();
    _exit(ran && !was_busy ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  release.count_down();
  EXPECT_EQ(status, 0);
}

}  // namespace nt::test
