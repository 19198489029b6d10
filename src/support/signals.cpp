#include "nshtrainer/support/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace nt {
namespace {

struct Watched {
  int signal = 0;
  struct sigaction host{};
};

std::array watched = {Watched{SIGINT}, Watched{SIGTERM}};
std::atomic<int> received_signal = 0;
std::atomic<pid_t> watching_process = 0;
std::mutex watch_mutex;
int watch_count = 0;

void note_signal(int signal) {
  const bool in_child = ::getpid() != watching_process;
  if (in_child || signal == SIGINT) ::sigaction(signal, &watched[signal == SIGTERM].host, nullptr);
  if (in_child) {
    ::raise(signal);
  } else if (received_signal != SIGTERM) {
    received_signal = signal;
  }
}

}  // namespace

Interrupted::Interrupted(int signal)
    : Error(signal == SIGINT ? "stopped by SIGINT" : "stopped by SIGTERM"), signal_(signal) {}

SignalWatch::SignalWatch() {
  const std::scoped_lock lock(watch_mutex);
  if (watch_count++ > 0) return;
  watching_process = ::getpid();
  struct sigaction ours{};
  ours.sa_handler = note_signal;
  ours.sa_flags = SA_RESTART;
  for (Watched& entry : watched) {
    ::sigaction(entry.signal, nullptr, &entry.host);
    if (entry.host.sa_handler != SIG_IGN) ::sigaction(entry.signal, &ours, nullptr);
  }
}

SignalWatch::~SignalWatch() {
  const std::scoped_lock lock(watch_mutex);
  if (--watch_count > 0) return;
  for (const Watched& entry : watched) {
    // A handler that the program installed meanwhile stays.
    struct sigaction current{};
    ::sigaction(entry.signal, nullptr, &current);
    if (current.sa_handler == note_signal) ::sigaction(entry.signal, &entry.host, nullptr);
  }
  received_signal = 0;
}

void SignalWatch::throw_if_signalled() {
  if (const int signal = received_signal) throw Interrupted(signal);
}

}  // namespace nt
