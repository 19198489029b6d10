#include "nshtrainer/support/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace nt {
namespace {

struct Watched {
  std::optional<Interruption> meaning;
  struct sigaction host{};
};

constexpr int kNoInterruption = -1;
std::array<Watched, NSIG> watched;
std::atomic<int> pending_interruption = kNoInterruption;
std::atomic<pid_t> watching_process = 0;
std::mutex watch_mutex;
int watch_count = 0;

void call_host(const struct sigaction& host, int signal, siginfo_t* info, void* context) {
  if (host.sa_handler == SIG_DFL || host.sa_handler == SIG_IGN) return;
  if ((host.sa_flags & SA_SIGINFO) != 0) {
    host.sa_sigaction(signal, info, context);
  } else {
    host.sa_handler(signal);
  }
}

void note_signal(int signal, siginfo_t* info, void* context) {
  const Watched& entry = watched[signal];
  const bool requeue = entry.meaning == Interruption::requeue;
  if (::getpid() != watching_process) {
    // A scheduler may signal a whole job, whose loader workers are needed until the update ends.
    if (requeue && signal != SIGTERM) return;
    ::sigaction(signal, &entry.host, nullptr);
    ::raise(signal);
    return;
  }
  if (signal == SIGINT) ::sigaction(signal, &entry.host, nullptr);
  const int meaning = static_cast<int>(entry.meaning.value_or(Interruption::interrupt));
  if (meaning > pending_interruption) pending_interruption = meaning;
  if (requeue) call_host(entry.host, signal, info, context);
}

void watch_signal(int signal, Interruption meaning) {
  Watched& entry = watched.at(signal);
  if (entry.meaning) return;
  entry.meaning = meaning;
  ::sigaction(signal, nullptr, &entry.host);
  if (entry.host.sa_handler == SIG_IGN && meaning != Interruption::requeue) return;
  struct sigaction ours{};
  ours.sa_sigaction = note_signal;
  ours.sa_flags = SA_RESTART | SA_SIGINFO;
  ::sigaction(signal, &ours, nullptr);
}

constexpr std::array kInterruptionTexts = {"stopped by SIGINT", "stopped by SIGTERM",
                                           "stopped to be requeued"};

}  // namespace

Interrupted::Interrupted(Interruption cause)
    : Error(kInterruptionTexts.at(static_cast<size_t>(cause))), cause_(cause) {}

int Interrupted::signal() const { return cause_ == Interruption::interrupt ? SIGINT : SIGTERM; }

std::optional<Interruption> interruption_in(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Interrupted& interrupted) {
    return interrupted.cause();
  } catch (...) {
    return std::nullopt;
  }
}

SignalWatch::SignalWatch(const std::vector<int>& requeue_signals, bool stop_signals) {
  const std::scoped_lock lock(watch_mutex);
  if (watch_count++ == 0) {
    watching_process = ::getpid();
    watched = {};
  }
  for (const int signal : requeue_signals) watch_signal(signal, Interruption::requeue);
  if (!stop_signals) return;
  watch_signal(SIGINT, Interruption::interrupt);
  watch_signal(SIGTERM, Interruption::terminate);
}

SignalWatch::~SignalWatch() {
  const std::scoped_lock lock(watch_mutex);
  if (--watch_count > 0) return;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (!watched[signal].meaning) continue;
    // A handler that the program installed meanwhile stays.
    struct sigaction current{};
    ::sigaction(signal, nullptr, &current);
    if (current.sa_sigaction == note_signal) ::sigaction(signal, &watched[signal].host, nullptr);
  }
  pending_interruption = kNoInterruption;
}

void SignalWatch::throw_if_signalled() {
  if (const auto cause = pending()) throw Interrupted(*cause);
}

std::optional<Interruption> SignalWatch::pending() {
  const int noted = pending_interruption;
  return noted == kNoInterruption ? std::nullopt : std::optional(static_cast<Interruption>(noted));
}

}  // namespace nt
