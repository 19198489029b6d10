#include "nshtrainer/support/file_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace nt {

FileLock::FileLock(const std::filesystem::path& path)
    : descriptor_(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) {
  if (::lockf(descriptor_, F_TLOCK, 0) == 0) return;
  outcome_ = errno == EAGAIN || errno == EACCES ? Outcome::held_elsewhere : Outcome::unsupported;
}

FileLock::~FileLock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

}  // namespace nt
