#include "nshtrainer/support/temporary.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>

#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".nshtrainer-";
constexpr std::string_view kTemporarySuffix = ".tmp";

// A process id means something only on one host, and in one container there.
std::string machine_prefix() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::error_code ignored;
  const std::string container = fs::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format("{}{:08x}-", kTemporaryPrefix, zip_crc32(host.data() + container));
}

std::string process_prefix() { return fmt::format("{}{}-", machine_prefix(), ::getpid()); }

bool is_abandoned(const fs::path& path, std::string_view name) {
  if (const std::string machine = machine_prefix(); name.starts_with(machine)) {
    pid_t process = 0;
    std::from_chars(name.data() + machine.size(), name.data() + name.size(), process);
    return process > 0 && ::kill(process, 0) != 0 && errno == ESRCH;
  }
  std::error_code error;
  const auto touched = fs::last_write_time(path, error);
  return !error && fs::file_time_type::clock::now() - touched > std::chrono::hours(1);
}

}  // namespace

fs::path temporary_beside(const fs::path& path) {
  static std::atomic<int64_t> count = 0;
  return ensure_folder(fs::absolute(path).parent_path()) /
         fmt::format("{}{}{}", process_prefix(), count++, kTemporarySuffix);
}

bool is_own_temporary(const fs::path& path) {
  return path.filename().string().starts_with(process_prefix());
}

void remove_stale_temporaries(const fs::path& folder) {
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    const std::string name = path.filename();
    if (name.starts_with(kTemporaryPrefix) && name.ends_with(kTemporarySuffix) &&
        is_abandoned(path, name)) {
      fs::remove(path, ignored);
    }
  }
}

}  // namespace nt
