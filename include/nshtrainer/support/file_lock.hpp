#pragma once

#include <filesystem>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A lock on a file, which the system drops when its process dies. Forked children do not hold it.
class NT_API FileLock {
 public:
  /// How the attempt to lock went.
  enum class Outcome { held, held_elsewhere, unsupported };

  /// Creates the file if need be, and tries to lock it without waiting.
  explicit FileLock(const std::filesystem::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  /// Whether this process has the lock, and if not, why.
  Outcome outcome() const { return outcome_; }

 private:
  int descriptor_;
  Outcome outcome_ = Outcome::held;
};

}  // namespace nt
