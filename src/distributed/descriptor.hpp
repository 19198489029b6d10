#pragma once

#include <sys/types.h>

#include <csignal>

namespace nt {

/// An open socket or pipe that no forked process keeps, so that it closes when its owner dies.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes over `number`, which may be -1 for none.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  /// The number for system calls.
  int number() const { return number_; }
  /// Gives up the number without closing it.
  int release();

 private:
  int number_ = -1;
  pid_t owner_ = 0;
};

/// Threads that start while it lives take no SIGPIPE from writing to a rank that has died.
class SigpipeBlock {
 public:
  SigpipeBlock();
  SigpipeBlock(const SigpipeBlock&) = delete;
  SigpipeBlock& operator=(const SigpipeBlock&) = delete;
  ~SigpipeBlock();

 private:
  sigset_t previous_{};
};

}  // namespace nt
