#include "nshtrainer/distributed/world.hpp"

#include <ATen/Parallel.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <torch/csrc/distributed/c10d/ProcessGroup.hpp>

#include "distributed/launcher.hpp"
#include "distributed/meeting_place.hpp"
#include "distributed/process_group.hpp"
#include "distributed/sockets.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

struct World::Parts {
  Ranks ranks;
  Rendezvous rendezvous;
  Duration timeout;
  /// Whether the caller must outlive the world.
  bool spared = false;
  /// Whether this machine's other ranks have been started.
  bool launched = false;
  pid_t process = ::getpid();

  Descriptor listener;
  /// Absent until there are others to meet, so that no thread runs when the process forks.
  std::unique_ptr<MeetingPlace> place;
  /// What rank 0 has shared before then.
  std::vector<std::string> unsent;
  int64_t shares = 0;
  int64_t groups = 0;
  std::optional<int> threads_before;

  Parts(const Ranks& own_ranks, Rendezvous where, Duration limit)
      // Clocks overflow on an infinite timeout.
      : ranks(own_ranks),
        rendezvous(std::move(where)),
        timeout(std::min<Duration>(limit, std::chrono::days(24))) {
    if (!(limit > Duration::zero())) throw UsageError("the ranks' timeout must be positive");
    if (ranks.nodes == 1 && !rendezvous.served) rendezvous.host = kLoopbackAddress;
  }

  /// Fixes the port, which the ranks that are about to start must be told.
  void reserve_port() {
    if (ranks.global != 0 || rendezvous.served || listener || place) return;
    listener = listen_at(rendezvous.port, ranks.nodes == 1);
    rendezvous.port = local_end(listener).port;
  }

  void open() {
    if (place) return;
    reserve_port();
    place = std::make_unique<MeetingPlace>(ranks, rendezvous, std::move(listener), timeout, spared);
    for (size_t i = 0; i < unsent.size(); ++i) place->publish(concat("share/", i), unsent[i]);
  }

  MeetingPlace& meeting_place() {
    if (!launched && ranks.world_size > ranks.nodes) {
      throw UsageError("the ranks cannot meet before they are launched");
    }
    open();
    return *place;
  }

  /// Null before the ranks start, and in a forked worker, which is no rank.
  Watchdog* watchdog() const {
    return place && process == ::getpid() ? &place->watchdog() : nullptr;
  }

  void limit_threads(std::optional<int> threads) {
    if (!threads || *threads >= at::get_num_threads()) return;
    threads_before = at::get_num_threads();
    at::set_num_threads(*threads);
  }

  void adopt(std::list<ChildRank> children) {
    open();
    for (ChildRank& child : children) place->watchdog().adopt(std::move(child));
    launched = true;
  }

  // An error must not reach the caller here, who would go on as if it were the parent.
  void become_forked_rank(int64_t rank) {
    ranks.global = ranks.local = rank;
    spared = false;
    launched = true;
    process = ::getpid();
    listener = {};
    unsent.clear();
    // OpenMP would wait for threads that the fork has left behind.
    at::set_num_threads(1);
    try {
      open();
    } catch (const std::exception& error) {
      std::fputs(concat("error: rank ", rank, ": ", error.what(), '\n').c_str(), stderr);
      ::_exit(1);
    }
  }

  // Unlike atexit, on_exit is told the status, by which the others learn that this rank has failed.
  static void leave_at_exit(int status, void* parts) {
    Watchdog* watchdog = static_cast<Parts*>(parts)->watchdog();
    if (!watchdog) return;
    std::fflush(nullptr);
    watchdog->leave(status & 0xff);
    if ((status & 0xff) == 0 && watchdog->news().failure) ::_exit(1);
  }
};

World::World(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

World::~World() {
  if (parts_->process != ::getpid()) {
    // A forked worker has the world's memory but not its threads, and would wait for them forever.
    [[maybe_unused]] const Parts* abandoned = parts_.release();
  } else if (parts_->threads_before) {
    at::set_num_threads(*parts_->threads_before);
  }
}

std::shared_ptr<World> World::shared(const ClusterEnvironment& cluster, const Ranks& ranks,
                                     Duration timeout) {
  static std::mutex mutex;
  // Never destroyed: `leave_at_exit` ends it.
  static auto& world = *new std::shared_ptr<World>;
  const std::scoped_lock lock(mutex);
  if (world && world->ranks() == ranks) return world;
  if (world && world->parts_->place) {
    throw UsageError(concat("this process is one of ", world->ranks().world_size,
                            " ranks, and cannot also be one of ", ranks.world_size,
                            "; give every trainer the same devices and num_nodes"));
  }
  auto parts = std::make_unique<Parts>(ranks, cluster.rendezvous(ranks), timeout);
  parts->launched = cluster.launches_ranks();
  if (parts->launched) parts->limit_threads(threads_per_rank(ranks, true));
  if (parts->launched || ranks.nodes > 1) parts->open();
  ::on_exit(Parts::leave_at_exit, parts.get());
  // An earlier world that never started is kept too, for its own exit handler.
  world = std::shared_ptr<World>(new World(std::move(parts)), [](World*) {});
  return world;
}

std::shared_ptr<World> World::temporary(int64_t size, Duration timeout) {
  if (size < 1) throw UsageError(concat("a run needs at least one rank, not ", size));
  auto parts = std::make_unique<Parts>(Ranks{.world_size = size}, Rendezvous{}, timeout);
  parts->spared = true;
  return std::shared_ptr<World>(new World(std::move(parts)));
}

const Ranks& World::ranks() const { return parts_->ranks; }

std::string World::share(const std::string& text) {
  const std::string key = concat("share/", parts_->shares++);
  if (ranks().global != 0) return parts_->place->read(key);
  if (parts_->place) {
    parts_->place->publish(key, text);
  } else {
    parts_->unsent.push_back(text);
  }
  return text;
}

void World::launch(const std::vector<std::string>& command) {
  if (Watchdog* watchdog = parts_->watchdog()) watchdog->set_stopping(false);
  if (parts_->launched) return;
  parts_->reserve_port();
  const auto threads = threads_per_rank(ranks(), false);
  std::list<ChildRank> children;
  Ranks place = ranks();
  while (++place.local < place.world_size / place.nodes) {
    ++place.global;
    children.push_back(ChildRank::spawn(command, place, parts_->rendezvous, threads));
  }
  parts_->adopt(std::move(children));
  parts_->limit_threads(threads);
}

void World::fork() {
  if (!parts_->spared || parts_->place) {
    throw UsageError("only a temporary world that has not started can fork");
  }
  parts_->reserve_port();
  std::list<ChildRank> children;
  for (int64_t rank = 1; rank < ranks().world_size; ++rank) {
    auto child = ChildRank::fork(rank);
    if (!child) {
      parts_->become_forked_rank(rank);
      return;
    }
    children.push_back(std::move(*child));
  }
  parts_->adopt(std::move(children));
  parts_->limit_threads(threads_per_rank(ranks(), false));
}

void World::wait() {
  if (Watchdog* watchdog = parts_->watchdog()) watchdog->leave(0);
  if (const auto failure = first_failure()) throw Error(*failure);
}

c10::intrusive_ptr<c10d::Store> World::store() {
  MeetingPlace& place = parts_->meeting_place();
  place.meet_once();
  return place.store();
}

std::optional<std::string> World::gloo_address() {
  MeetingPlace& place = parts_->meeting_place();
  place.meet_once();
  const char* interfaces = std::getenv("GLOO_SOCKET_IFNAME");
  if (ranks().nodes > 1 && interfaces && *interfaces) return std::nullopt;
  return place.own_address();
}

c10::intrusive_ptr<c10d::ProcessGroup> World::create_group(c10::Device device) {
  parts_->meeting_place().meet();
  return connect_process_group(concat("nshtrainer_group_", parts_->groups++), store(), ranks(),
                               gloo_address(), device, parts_->timeout);
}

void World::expect_stop() {
  if (Watchdog* watchdog = parts_->watchdog()) watchdog->set_stopping(true);
}

void World::report_failure(const std::string& message) {
  if (Watchdog* watchdog = parts_->watchdog()) watchdog->report(message);
}

std::optional<std::string> World::first_failure() {
  Watchdog* watchdog = parts_->watchdog();
  return watchdog ? watchdog->news().failure : std::nullopt;
}

}  // namespace nt
