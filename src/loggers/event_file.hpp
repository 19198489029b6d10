#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "loggers/append_queue.hpp"

namespace nt {

/// A folder's TensorBoard event file, which later runs in that folder continue.
class EventFile {
 public:
  explicit EventFile(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Queues a serialized event.
  void add(std::string_view event);
  /// The number of events, queued ones included.
  int64_t size();
  /// Has the queued events written now, without waiting for them.
  void hurry();
  /// Waits until the queued events are written. The next call notices what others have added.
  void close();
  /// Moves all but the first `events` events to a file that TensorBoard does not read.
  void keep_first(int64_t events);

 private:
  void open();
  void cut_after(int64_t events);

  std::filesystem::path folder_;
  std::filesystem::path path_;
  int64_t events_ = 0;
  uintmax_t bytes_ = 0;
  std::optional<AppendQueue> queue_;  // Set while the file is open.
};

}  // namespace nt
