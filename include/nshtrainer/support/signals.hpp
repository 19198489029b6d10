#pragma once

#include "nshtrainer/support/error.hpp"

namespace nt {

/// A run has stopped because of SIGINT or SIGTERM.
class NT_API Interrupted : public Error {
 public:
  explicit Interrupted(int signal);

  /// The signal's number.
  int signal() const { return signal_; }

 private:
  int signal_;
};

/// While it lives, SIGINT and SIGTERM only set a flag. A second SIGINT goes to the host's handler,
/// as does every signal in a forked child.
class NT_API SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  /// Throws Interrupted if a signal has arrived.
  static void throw_if_signalled();
};

}  // namespace nt
