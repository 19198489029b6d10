#include "nshtrainer/support/background.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "helpers.hpp"

namespace nt::test {

TEST(Background, AJobsErrorReachesTheCallerOnce) {
  Background background;
  background.start([] { throw IoError("disk full"); });
  EXPECT_EQ(error_of([&] { background.wait(); }), "disk full");
  EXPECT_NO_THROW(background.wait());
}

TEST(Background, AForkedChildDoesNotWaitForItsParentsThread) {
  std::promise<void> release;
  auto background = std::make_unique<Background>();
  background->start([&] { release.get_future().wait(); });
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
  release.set_value();
  EXPECT_EQ(status, 0);
}

}  // namespace nt::test
