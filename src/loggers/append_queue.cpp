#include "loggers/append_queue.hpp"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <utility>

#include "nshtrainer/support/files.hpp"

namespace nt {

struct AppendQueue::Shared {
  std::filesystem::path path;
  pid_t process = ::getpid();
  std::mutex mutex;
  std::condition_variable hurried;
  std::string bytes;
  bool urgent = false;
  bool writing = false;

  // Gives nothing, and ends the writing, once the queue is empty.
  std::string take() {
    std::unique_lock lock(mutex);
    if (!bytes.empty()) hurried.wait_for(lock, std::chrono::seconds(1), [&] { return urgent; });
    writing = !bytes.empty();
    return std::exchange(bytes, {});
  }

  void write_all() {
    try {
      for (std::string taken = take(); !taken.empty(); taken = take()) {
        if (!std::filesystem::exists(path)) write_file(path, "");
        append_to_file(path, taken);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex);
      writing = false;
      throw;
    }
  }
};

AppendQueue::AppendQueue(std::filesystem::path path) : shared_(std::make_shared<Shared>()) {
  shared_->path = std::move(path);
}

AppendQueue::~AppendQueue() { hurry(); }

void AppendQueue::add(std::string_view bytes) {
  std::unique_lock lock(shared_->mutex);
  if (shared_->writing) {
    shared_->bytes += bytes;
    return;
  }
  lock.unlock();
  writer_.wait();
  shared_->bytes += bytes;
  shared_->urgent = false;
  shared_->writing = true;
  writer_.start([shared = shared_] { shared->write_all(); });
}

void AppendQueue::hurry() {
  if (shared_->process != ::getpid()) return;
  const std::scoped_lock lock(shared_->mutex);
  shared_->urgent = true;
  shared_->hurried.notify_one();
}

void AppendQueue::flush() {
  hurry();
  writer_.wait();
}

}  // namespace nt
