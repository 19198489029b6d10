#pragma once

#include <functional>
#include <memory>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Runs one job at a time off the calling thread, and keeps no thread while idle.
class NT_API Background {
 public:
  Background();
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  /// Waits for the running job; call `wait` first to learn of its error.
  ~Background();

  /// Waits for the previous job, then starts this one.
  void start(std::function<void()> job);

  /// Waits for the running job, and throws what it threw.
  void wait();

  /// Whether `wait` would block.
  bool busy() const;

 private:
  struct Job;
  void forget_parents_job();

  std::unique_ptr<Job> job_;
};

}  // namespace nt
