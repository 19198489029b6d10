#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "distributed/launcher.hpp"
#include "distributed/lifeline.hpp"
#include "distributed/roster.hpp"

namespace nt {

/// A sleeping thread that learns of a failure on any rank, and some seconds later ends this process
/// and its children. Every rank holds a lifeline to rank 0, which decides what failed first.
class Watchdog {
 public:
  /// What the ranks have been told.
  struct News {
    /// The first failure, as `rank 1: ...`.
    std::optional<std::string> failure;
    /// The first rank to finish, and rank 0 if it has.
    std::set<int64_t> departed;
  };

  /// `socket` listens on rank 0, and leads to rank 0 elsewhere. A `spared` process is never ended,
  /// and prints nothing, because it lives to raise the error.
  Watchdog(const Ranks& ranks, Descriptor socket, Duration timeout, bool spared);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  /// Watches a rank that this process has started.
  void adopt(ChildRank child);
  /// Says whether this rank is stopping together with the others.
  void set_stopping(bool stopping);
  /// Reports this rank's error, and waits a moment to hear which failure came first.
  void report(const std::string& message);
  /// Says that this rank ends with `status`, and waits for those that depend on it: its children,
  /// and for rank 0, which holds the store, all ranks.
  void leave(int status);
  /// What is known now; nothing in a forked copy of the process.
  News news();

 private:
  void watch();
  void sleep(std::unique_lock<std::mutex>& lock);
  void wake() const;
  void gather();
  void announce();
  void tell(const RankNotice& notice);
  void hear(const RankNotice& notice);
  void fail(int64_t rank, const std::string& text, bool print);
  bool finished();
  bool has_running_child() const;

  const Ranks ranks_;
  const Duration timeout_;
  const bool spared_;
  const pid_t process_;
  const Descriptor alarm_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Lifeline> lines_;
  std::list<ChildRank> children_;
  News news_;
  bool stopping_ = false;
  std::optional<Clock::time_point> left_at_, deadline_;

  // Rank 0 only.
  Descriptor listener_;
  std::optional<Roster> roster_;
  size_t announced_ = 0;

  // The other ranks only.
  bool rank_zero_stopping_ = false;
  bool awaits_verdict_ = false;
  bool hung_up_ = false;

  std::thread thread_;
};

}  // namespace nt
