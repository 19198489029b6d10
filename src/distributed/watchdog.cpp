#include "distributed/watchdog.hpp"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr auto kTimeToEndAlone = std::chrono::seconds(6);
constexpr auto kLongestWaitForVerdict = std::chrono::seconds(2);

std::atomic<int> running_watchdogs = 0;
thread_local bool forking_from_watched_main = false;

// A rank that is killed cannot end its DataLoader workers, so the kernel must. It would do so when
// the forking thread ends, which leaves out all threads but the main one.
void tie_forks_to_this_process() {
  [[maybe_unused]] static const int registered = ::pthread_atfork(
      [] { forking_from_watched_main = running_watchdogs > 0 && ::gettid() == ::getpid(); },
      nullptr,
      [] {
        running_watchdogs = 0;
        if (forking_from_watched_main) ::prctl(PR_SET_PDEATHSIG, SIGKILL);
      });
}

}  // namespace

Watchdog::Watchdog(const Ranks& ranks, Descriptor socket, Duration timeout, bool spared)
    : ranks_(ranks),
      timeout_(timeout),
      spared_(spared),
      process_(::getpid()),
      alarm_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (ranks.global == 0) {
    listener_ = std::move(socket);
    roster_.emplace(ranks.world_size);
  } else {
    lines_.emplace_back(std::move(socket), 0, timeout);
  }
  tell({RankNotice::Kind::joined, ranks.global});
  tie_forks_to_this_process();
  ++running_watchdogs;
  thread_ = std::thread(&Watchdog::watch, this);
}

Watchdog::~Watchdog() { leave(0); }

void Watchdog::adopt(ChildRank child) {
  const std::scoped_lock lock(mutex_);
  children_.push_back(std::move(child));
  wake();
}

void Watchdog::set_stopping(bool stopping) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(stopping_, stopping) == stopping) return;
  const RankNotice notice{stopping ? RankNotice::Kind::stopping : RankNotice::Kind::resumed,
                          ranks_.global};
  tell(notice);
  if (!roster_) return;
  for (const Lifeline& line : lines_) line.send(notice);
}

void Watchdog::report(const std::string& message) {
  std::unique_lock lock(mutex_);
  if (news_.failure || left_at_) return;
  tell({RankNotice::Kind::reported, ranks_.global, message});
  if (!changed_.wait_for(lock, kLongestWaitForVerdict, [&] { return deadline_.has_value(); })) {
    fail(ranks_.global, message, !spared_);
    wake();
  }
}

void Watchdog::leave(int status) {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    left_at_ = Clock::now();
    tell(RankNotice::exited(ranks_.global, status));
  }
  thread_.join();
  --running_watchdogs;
}

Watchdog::News Watchdog::news() {
  if (process_ != ::getpid()) return {};
  const std::scoped_lock lock(mutex_);
  return news_;
}

void Watchdog::watch() {
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
  ::pthread_setname_np(::pthread_self(), "nt_watchdog");

  std::unique_lock lock(mutex_);
  while (true) {
    gather();
    if (roster_) announce();
    if (deadline_ && Clock::now() >= *deadline_) {
      for (ChildRank& child : children_) child.kill();
      if (!spared_ && !left_at_) ::_exit(1);
      break;
    }
    if (finished()) break;
    sleep(lock);
  }
  lines_.clear();
  listener_ = {};
}

// Children are looked at in turns: SIGCHLD belongs to the host, and older kernels have no pidfd.
void Watchdog::sleep(std::unique_lock<std::mutex>& lock) {
  std::vector<pollfd> sources = {{alarm_.number(), POLLIN}, {listener_.number(), POLLIN}};
  for (const Lifeline& line : lines_) sources.push_back({line.descriptor(), POLLIN});
  int milliseconds = has_running_child() ? 100 : -1;
  if (left_at_ || deadline_ || (roster_ && roster_->due())) milliseconds = 20;
  lock.unlock();
  ::poll(sources.data(), sources.size(), milliseconds);
  eventfd_t rings = 0;
  ::eventfd_read(alarm_.number(), &rings);
  lock.lock();
}

void Watchdog::wake() const { ::eventfd_write(alarm_.number(), 1); }

void Watchdog::gather() {
  while (Descriptor socket{roster_ ? ::accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC)
                                   : -1}) {
    const Lifeline& line = lines_.emplace_back(std::move(socket), std::nullopt, timeout_);
    for (size_t i = 0; i < announced_; ++i) line.send(roster_->announcements()[i]);
    if (stopping_) line.send({RankNotice::Kind::stopping, 0});
  }
  for (Lifeline& line : lines_) {
    for (const RankNotice& notice : line.receive()) {
      if (!roster_) {
        hear(notice);
      } else if (notice.kind != RankNotice::Kind::vanished ||
                 std::ranges::count(children_, notice.rank, &ChildRank::rank) == 0) {
        roster_->record(notice);
      }
    }
  }
  lines_.remove_if([](const Lifeline& line) { return !line.open(); });
  for (ChildRank& child : children_) {
    if (const auto notice = child.reap()) tell(*notice);
  }
}

void Watchdog::announce() {
  roster_->settle();
  for (; announced_ < roster_->announcements().size(); ++announced_) {
    const RankNotice& notice = roster_->announcements()[announced_];
    // Printed first, since a launcher may kill all ranks as soon as one has ended.
    hear(notice);
    for (const Lifeline& line : lines_) line.send(notice);
  }
}

void Watchdog::tell(const RankNotice& notice) {
  if (roster_) {
    roster_->record(notice);
  } else if (!lines_.empty()) {
    lines_.front().send(notice);
    awaits_verdict_ |= notice.kind == RankNotice::Kind::died;
  }
  wake();
}

void Watchdog::hear(const RankNotice& notice) {
  using enum RankNotice::Kind;
  if (notice.kind == left) {
    news_.departed.insert(notice.rank);
  } else if (notice.kind == verdict) {
    fail(notice.rank, notice.text, roster_ && !spared_);
  } else if (notice.kind == stopping || notice.kind == resumed) {
    rank_zero_stopping_ = notice.kind == stopping;
  } else if (notice.kind == vanished && rank_zero_stopping_) {
    news_.departed.insert(0);
    if (!deadline_) deadline_ = Clock::now() + kTimeToEndAlone;
  } else if (!hung_up_) {
    // Rank 0 is gone, so the first rank that is left on each machine speaks.
    fail(0, notice.text, ranks_.global == 1 || ranks_.local == 0);
  }
}

void Watchdog::fail(int64_t rank, const std::string& text, bool print) {
  if (news_.failure) return;
  news_.failure = concat("rank ", rank, ": ", text);
  if (!deadline_) deadline_ = Clock::now() + kTimeToEndAlone;
  changed_.notify_all();
  // A message handler might wait for the GIL, which a stuck step may never release.
  if (print) ::dprintf(STDERR_FILENO, "error: %s\n", news_.failure->c_str());
}

bool Watchdog::finished() {
  if (!left_at_ || has_running_child()) return false;
  if (roster_) {
    const bool all_came = roster_->complete() || Clock::now() - *left_at_ > timeout_;
    return all_came && !roster_->due() && std::ranges::none_of(lines_, [](const Lifeline& line) {
             return line.peer().has_value();
           });
  }
  if (lines_.empty() || news_.failure) return true;
  if (!awaits_verdict_ && !std::exchange(hung_up_, true)) lines_.front().hang_up();
  return false;
}

bool Watchdog::has_running_child() const {
  return std::ranges::any_of(children_, &ChildRank::running);
}

}  // namespace nt
