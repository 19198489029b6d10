#include "distributed/descriptor.hpp"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <utility>
#include <vector>

namespace nt {
namespace {

struct OpenDescriptors {
  std::mutex mutex;
  std::vector<int> numbers;
};

OpenDescriptors& open_descriptors();

void close_inherited_descriptors() {
  for (const int number : open_descriptors().numbers) ::close(number);
  open_descriptors().numbers.clear();
  open_descriptors().mutex.unlock();
}

// Never destroyed, since a world is in use until the very end of its process.
OpenDescriptors& open_descriptors() {
  static OpenDescriptors* const open = [] {
    ::pthread_atfork([] { open_descriptors().mutex.lock(); },
                     [] { open_descriptors().mutex.unlock(); }, close_inherited_descriptors);
    return new OpenDescriptors;
  }();
  return *open;
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number), owner_(::getpid()) {
  if (number < 0) return;
  const std::scoped_lock lock(open_descriptors().mutex);
  open_descriptors().numbers.push_back(number);
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : number_(std::exchange(other.number_, -1)), owner_(other.owner_) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  const Descriptor previous(std::move(*this));
  number_ = std::exchange(other.number_, -1);
  owner_ = other.owner_;
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0 && owner_ == ::getpid()) ::close(release());
}

int Descriptor::release() {
  const std::scoped_lock lock(open_descriptors().mutex);
  std::erase(open_descriptors().numbers, number_);
  return std::exchange(number_, -1);
}

SigpipeBlock::SigpipeBlock() {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

SigpipeBlock::~SigpipeBlock() { ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

}  // namespace nt
