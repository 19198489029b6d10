#include "nshtrainer/support/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <utility>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/temporary.hpp"
#include "nshtrainer/support/text.hpp"
#include "support/sync.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path) {
  const std::string cause = std::generic_category().message(errno);
  throw IoError(concat("cannot ", action, ' ', path.string(), ": ", cause));
}

class OpenFile {
 public:
  OpenFile(const fs::path& path, int flags, std::string_view action)
      : descriptor_(::open(path.c_str(), flags | O_CLOEXEC)) {
    if (descriptor_ < 0) fail(action, path);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

void write_all(int descriptor, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail("write", path);
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
}

}  // namespace

void sync_if_possible(const fs::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

AtomicFile::AtomicFile(fs::path path)
    : path_(std::move(path)), temporary_(temporary_beside(path_)) {
  // A dead process with our id may have left this name, as a link to a file that must stay whole.
  ::unlink(temporary_.c_str());
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail("write", path_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the formats of temporary names are valid constants.
AtomicFile::~AtomicFile() {
  if (descriptor_ < 0) return;
  ::close(descriptor_);
  // In a forked child, the file is still the parent's.
  if (is_own_temporary(temporary_)) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  // The disk starts on each piece at once, so that `commit` has little left to wait for.
  constexpr size_t kPiece = size_t{1} << 22U;
  for (; bytes.size() >= kPiece; bytes.remove_prefix(kPiece)) {
    write_all(descriptor_, bytes.substr(0, kPiece), path_);
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  }
  write_all(descriptor_, bytes, path_);
}

void AtomicFile::commit() {
  if (::fsync(descriptor_) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0) {
    fail("write", path_);
  }
  ::close(std::exchange(descriptor_, -1));
  sync_if_possible(temporary_.parent_path());
}

std::string read_file(const fs::path& path) {
  const OpenFile file(path, O_RDONLY, "read");
  std::string content;
  std::array<char, 65536> buffer{};
  while (const ssize_t count = ::read(file.descriptor(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) fail("read", path);
    content.append(buffer.data(), std::max<ssize_t>(count, 0));
  }
  return content;
}

void write_file(const fs::path& path, std::string_view content) {
  AtomicFile file(path);
  file.write(content);
  file.commit();
}

void append_to_file(const fs::path& path, std::string_view content) {
  write_all(OpenFile(path, O_WRONLY | O_APPEND, "write").descriptor(), content, path);
}

fs::path ensure_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw IoError(concat("cannot create ", folder.string(), ": ", error.message()));
  return folder;
}

std::string safe_file_name(std::string_view text) {
  std::string name(text);
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; }, '_');
  if (name == "." || name == "..") name.assign(name.size(), '_');
  return name;
}

}  // namespace nt
