#include "loggers/event_file.hpp"

#include <ctime>
#include <fstream>
#include <limits>

#include "loggers/events.hpp"
#include "loggers/proto.hpp"
#include "loggers/superseded.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEventFileStem = "events.out.tfevents.";
constexpr std::string_view kEventFileExtension = ".nshtrainer";

constexpr auto kCrc32cTable = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1U) ^ ((crc & 1U) * 0x82F63B78U);
    table[byte] = crc;
  }
  return table;
}();

// TFRecord's masked CRC-32C, which is not zlib's polynomial.
std::string checksum(std::string_view bytes) {
  uint32_t crc = ~0U;
  for (const unsigned char byte : bytes) crc = kCrc32cTable[(crc ^ byte) & 0xFFU] ^ (crc >> 8U);
  return little_endian(std::rotr(~crc, 15) + 0xA282EAD8U);
}

std::string record_header(uint64_t length) {
  const std::string bytes = little_endian(length);
  return bytes + checksum(bytes);
}

fs::path find_event_file(const fs::path& folder) {
  fs::path newest;
  std::error_code absent;
  for (const fs::path& path : fs::directory_iterator(folder, absent)) {
    const std::string name = path.filename();
    if (name.starts_with(kEventFileStem) && name.ends_with(kEventFileExtension)) {
      newest = std::max(newest, path);
    }
  }
  return newest;
}

// TensorBoard reads files in the order of their names.
fs::path event_file_after(const fs::path& previous, const fs::path& folder) {
  const fs::path now = folder / concat(kEventFileStem, std::time(nullptr), kEventFileExtension);
  return now > previous ? now : folder / concat(previous.stem().string(), '_', kEventFileExtension);
}

}  // namespace

void EventFile::open() {
  if (queue_) return;
  std::error_code absent;
  if (path_.empty() || fs::file_size(path_, absent) != bytes_) {
    path_ = find_event_file(folder_);
    events_ = bytes_ = 0;
    if (path_.empty()) {
      path_ = event_file_after({}, folder_);
    } else {
      // A kill may have left half an event, at which TensorBoard would stop reading.
      cut_after(std::numeric_limits<int64_t>::max());
    }
  }
  queue_.emplace(path_);
}

void EventFile::cut_after(int64_t events) {
  std::ifstream in(path_, std::ios::binary);
  if (!in) throw IoError("cannot read " + path_.string());
  const uintmax_t size = fs::file_size(path_);
  std::string header = record_header(0);
  for (events_ = bytes_ = 0; events_ < events && in.read(header.data(), std::ssize(header));) {
    uint64_t length = 0;
    std::copy_n(header.data(), sizeof(length), reinterpret_cast<char*>(&length));
    const uintmax_t end = bytes_ + header.size() + length + sizeof(uint32_t);
    if (header != record_header(length) || end > size) break;
    in.ignore(static_cast<std::streamsize>(length + sizeof(uint32_t)));
    bytes_ = end;
    ++events_;
  }
  if (bytes_ == size) return;

  const fs::path aside = superseded_path(folder_, ".events");
  in.clear();
  in.seekg(static_cast<std::streamoff>(bytes_));
  if (!(std::ofstream(aside, std::ios::binary) << in.rdbuf() << std::flush)) {
    throw IoError("cannot write " + aside.string());
  }
  fs::resize_file(path_, bytes_);
  // A running TensorBoard has read past the new end, and starts afresh only under a new name.
  const fs::path renamed = event_file_after(path_, folder_);
  fs::rename(path_, renamed);
  path_ = renamed;
}

void EventFile::add(std::string_view event) {
  open();
  const auto append = [&](std::string_view data) {
    const std::string record = record_header(data.size()).append(data).append(checksum(data));
    queue_->add(record);
    bytes_ += record.size();
    ++events_;
  };
  try {
    if (events_ == 0) append(events::file_version());
    append(event);
  } catch (...) {
    queue_.reset();
    throw;
  }
}

int64_t EventFile::size() {
  open();
  return events_;
}

void EventFile::hurry() {
  if (queue_) queue_->hurry();
}

void EventFile::close() {
  try {
    if (queue_) queue_->flush();
  } catch (...) {
    queue_.reset();
    throw;
  }
  queue_.reset();
}

void EventFile::keep_first(int64_t events) {
  if (size() <= events) return;
  close();
  cut_after(events);
}

}  // namespace nt
