#include "distributed/launcher.hpp"

#include <c10/core/thread_pool.h>
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr const char* kTetherVariable = "NSHTRAINER_TETHER";

struct Invocation {
  std::vector<std::string> arguments;
  std::filesystem::path folder;
};

// Taken when the library is loaded, since a program may change its folder and its title.
const Invocation own_invocation = [] {
  std::error_code removed;
  Invocation invocation{.folder = std::filesystem::current_path(removed)};
  std::ifstream file("/proc/self/cmdline");
  for (std::string word; std::getline(file, word, '\0');) invocation.arguments.push_back(word);
  return invocation;
}();

// The real name shows in `ps`; the link still leads to this very program after a rebuild.
std::string own_executable() {
  const std::filesystem::path link = "/proc/self/exe";
  std::error_code replaced;
  const auto named = std::filesystem::read_symlink(link, replaced);
  return std::filesystem::equivalent(link, named, replaced) ? named : link;
}

/// A pipe that makes the kernel kill the child when the parent's end closes. It works before the
/// child has run any code of ours, and unlike PR_SET_PDEATHSIG it outlives the parent's thread.
struct Tether {
  Descriptor parent_end;
  int child_end = -1;

  Tether() {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
      throw Error(concat("cannot start a rank: ", std::strerror(errno)));
    }
    child_end = ends[0];
    parent_end = Descriptor(ends[1]);
    ::fcntl(child_end, F_SETSIG, SIGKILL);
    ::fcntl(child_end, F_SETFL, O_ASYNC);
  }
  Tether(const Tether&) = delete;
  Tether& operator=(const Tether&) = delete;
  ~Tether() {
    if (child_end >= 0) ::close(child_end);
  }

  Descriptor tie(pid_t child) {
    ::fcntl(child_end, F_SETOWN, child);
    return std::move(parent_end);
  }
};

int own_tether = [] {
  const char* number = std::getenv(kTetherVariable);
  return number ? static_cast<int>(std::strtol(number, nullptr, 10)) : -1;
}();

std::vector<std::string> rank_environment(const Ranks& place, const Rendezvous& rendezvous,
                                          std::optional<int> threads, int tether) {
  std::map<std::string, std::string> ours = {
      {"NSHTRAINER_LAUNCHED", "1"},
      {"RANK", concat(place.global)},
      {"LOCAL_RANK", concat(place.local)},
      {"NODE_RANK", concat(place.node)},
      {"WORLD_SIZE", concat(place.world_size)},
      {"LOCAL_WORLD_SIZE", concat(place.world_size / place.nodes)},
      {"MASTER_ADDR", rendezvous.host},
      {"MASTER_PORT", concat(rendezvous.port)},
      {kTetherVariable, concat(tether)},
  };
  if (threads) ours["OMP_NUM_THREADS"] = concat(*threads);
  std::vector<std::string> entries;
  for (char** entry = environ; *entry; ++entry) {
    if (!ours.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : ours) entries.push_back(concat(name, '=', value));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

ChildRank::ChildRank(int64_t rank, pid_t process, Descriptor tether)
    : rank_(rank), process_(process), parent_(::getpid()), tether_(std::move(tether)) {}

ChildRank ChildRank::spawn(const std::vector<std::string>& command, const Ranks& place,
                           const Rendezvous& rendezvous, std::optional<int> threads) {
  // The first argument stays as it was, because Python finds its virtual environment by it.
  Invocation invocation = command.empty() ? own_invocation : Invocation{command, "."};
  const std::string program = command.empty() ? own_executable() : command.front();
  Tether tether;
  auto environment = rank_environment(place, rendezvous, threads, tether.child_end);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Copying a descriptor onto itself keeps it open in the child.
  posix_spawn_file_actions_adddup2(&actions, tether.child_end, tether.child_end);
  posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());
  pid_t process = 0;
  const int reason = ::posix_spawnp(&process, program.c_str(), &actions, nullptr,
                                    null_terminated(invocation.arguments).data(),
                                    null_terminated(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (reason != 0) {
    throw Error(concat("cannot start rank ", place.global, " as ", in_quotes(program), " in ",
                       in_quotes(invocation.folder.string()), ": ", std::strerror(reason)));
  }
  return {place.global, process, tether.tie(process)};
}

std::optional<ChildRank> ChildRank::fork(int64_t rank) {
  Tether tether;
  // Or both processes would write what is buffered.
  std::cout.flush();
  std::fflush(nullptr);
  const pid_t process = ::fork();
  if (process < 0) throw Error(concat("cannot fork rank ", rank, ": ", std::strerror(errno)));
  if (process > 0) return ChildRank(rank, process, tether.tie(process));
  ::prctl(PR_SET_PDEATHSIG, 0);
  own_tether = std::exchange(tether.child_end, -1);
  return std::nullopt;
}

void ChildRank::untether() {
  const int tether = std::exchange(own_tether, -1);
  // A program that a rank has started inherits the variable, but maybe not the pipe.
  if (tether < 0 || ::fcntl(tether, F_GETSIG) != SIGKILL) return;
  ::fcntl(tether, F_SETFL, 0);
  ::close(tether);
}

std::optional<RankNotice> ChildRank::reap() {
  if (!running()) return std::nullopt;
  int status = 0;
  const pid_t ended = ::waitpid(process_, &status, WNOHANG);
  if (ended == 0) return std::nullopt;
  tether_ = {};
  // The program ignores SIGCHLD, or has reaped the child itself.
  if (ended < 0) return RankNotice::vanished(rank_);
  return WIFEXITED(status) ? RankNotice::exited(rank_, WEXITSTATUS(status))
                           : RankNotice::killed(rank_, WTERMSIG(status));
}

void ChildRank::kill() {
  if (parent_ != ::getpid() || !running()) return;
  if (::waitpid(process_, nullptr, WNOHANG) == 0) {
    ::kill(process_, SIGKILL);
    while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  tether_ = {};
}

std::optional<int> threads_per_rank(const Ranks& ranks, bool launched_from_outside) {
  const auto sharing = static_cast<int>(ranks.world_size / ranks.nodes);
  if (sharing < 2 || std::getenv("OMP_NUM_THREADS") || std::getenv("MKL_NUM_THREADS")) {
    return std::nullopt;
  }
  const auto cores = static_cast<int>(c10::TaskThreadPoolBase::defaultNumThreads());
  cpu_set_t mask;
  const int allowed = ::sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : cores;
  // An outside launcher that pins a rank has given it those cores for itself.
  return std::max(1,
                  std::min(cores / sharing, launched_from_outside ? allowed : allowed / sharing));
}

}  // namespace nt
