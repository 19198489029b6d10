#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "nshtrainer/support/background.hpp"

namespace nt {

/// Appends to a file on another thread, which gathers a second's worth of bytes for each write.
/// A failed write is thrown by a later call.
class AppendQueue {
 public:
  /// The file is created with the first write.
  explicit AppendQueue(std::filesystem::path path);
  AppendQueue(const AppendQueue&) = delete;
  AppendQueue& operator=(const AppendQueue&) = delete;
  /// Writes what is left.
  ~AppendQueue();

  /// Queues the bytes.
  void add(std::string_view bytes);
  /// Has what is queued written now, without waiting for it.
  void hurry();
  /// Waits until what is queued is written.
  void flush();

 private:
  struct Shared;
  // The thread has a share in it, so a forked child never destroys a lock that is in use.
  std::shared_ptr<Shared> shared_;
  Background writer_;
};

}  // namespace nt
