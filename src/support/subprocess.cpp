#include "nshtrainer/support/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <thread>

namespace nt {
namespace {

int milliseconds_until(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
}

std::optional<std::string> read_until_closed(int descriptor, Clock::time_point deadline) {
  std::string text;
  std::array<char, 4096> buffer{};
  while (true) {
    pollfd readable{.fd = descriptor, .events = POLLIN};
    const int ready = ::poll(&readable, 1, milliseconds_until(deadline));
    if (ready == 0) return std::nullopt;
    const ssize_t count = ready < 0 ? -1 : ::read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count < 0 && errno != EINTR) return std::nullopt;
    text.append(buffer.data(), std::max<ssize_t>(count, 0));
  }
}

}  // namespace

Subprocess::Subprocess(std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (arguments.empty() || ::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  pipe_ = ends[0];
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& text) { return text.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  if (posix_spawnp(&process_, argv[0], &actions, nullptr, argv.data(), environ) != 0) process_ = -1;
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
}

Subprocess::~Subprocess() {
  if (pipe_ >= 0) ::close(pipe_);
  if (process_ < 0 || ::waitpid(process_, nullptr, WNOHANG) != 0) return;
  ::kill(process_, SIGKILL);
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

std::optional<std::string> Subprocess::output(Clock::time_point deadline) {
  if (process_ < 0) return std::nullopt;
  auto text = read_until_closed(pipe_, deadline);
  if (!text) return std::nullopt;
  int status = 0;
  while (::waitpid(process_, &status, WNOHANG) == 0) {
    if (Clock::now() > deadline) return std::nullopt;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  process_ = -1;
  return status == 0 ? text : std::nullopt;
}

}  // namespace nt
