#pragma once

#include <optional>
#include <vector>

#include "nshtrainer/support/error.hpp"

namespace nt {

/// What a signal asks of a run. Each outweighs those before it.
enum class Interruption { interrupt, terminate, requeue };

/// A run has stopped because of a signal.
class NT_API Interrupted : public Error {
 public:
  explicit Interrupted(Interruption cause);

  /// What the signal asked for.
  Interruption cause() const { return cause_; }
  /// The signal that the process should end by: SIGINT, or else SIGTERM.
  int signal() const;

 private:
  Interruption cause_;
};

/// The cause of an error that is an `Interrupted`; nothing for any other.
NT_API std::optional<Interruption> interruption_in(const std::exception_ptr& error);

/// While it lives, SIGINT, SIGTERM and the requeue signals only set a flag. A second SIGINT goes to
/// the host's handler, as does every signal in a forked child.
class NT_API SignalWatch {
 public:
  /// A handler that the host has for a requeue signal still runs. Without `stop_signals`, SIGINT
  /// and SIGTERM keep their effect. A watch inside another adds its signals until the last ends.
  explicit SignalWatch(const std::vector<int>& requeue_signals = {}, bool stop_signals = true);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  /// What the signals so far ask for.
  static std::optional<Interruption> pending();
  /// Throws Interrupted if they ask for anything.
  static void throw_if_signalled();
};

}  // namespace nt
