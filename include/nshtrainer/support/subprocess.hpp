#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/support/api.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// A program that runs beside this one, with no shell, no input and its error output dropped.
class NT_API Subprocess {
 public:
  /// Starts `arguments[0]`, which is looked up on the PATH.
  explicit Subprocess(std::vector<std::string> arguments);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  /// Kills the program if it is still running.
  ~Subprocess();

  /// What the program printed; nothing if it could not start, failed, or outlasted the deadline.
  std::optional<std::string> output(Clock::time_point deadline);

 private:
  int process_ = -1;
  int pipe_ = -1;
};

}  // namespace nt
