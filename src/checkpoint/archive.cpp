#include "checkpoint/archive.hpp"

#include <ATen/ops/empty.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// Places in a record's local header, from section 4.3 of the zip specification.
constexpr size_t kZipFlagsAt = 6;
constexpr size_t kZipMethodAt = 8;
constexpr size_t kZipCrcAt = 14;
constexpr uint16_t kZipCrcFollowsData = 0x08;
constexpr uint32_t kZipDescriptorSignature = 0x08074b50;

std::istream& require_zip(std::istream& file) {
  std::string magic(4, '\0');
  file.read(magic.data(), std::ssize(magic));
  if (magic != "PK\x03\x04")
    throw Error("it is not a zip file as torch.save has written since 1.6");
  return file;
}

caffe2::serialize::PyTorchStreamReader read_directory(std::istream& file) {
  try {
    return caffe2::serialize::PyTorchStreamReader(&file);
  } catch (const c10::Error&) {
    throw Error("it is cut short or damaged, or torch.save did not write it");
  }
}

std::string_view view_of(const at::Tensor& bytes) {
  return {static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()};
}

}  // namespace

Archive::Archive(std::istream& file, size_t size)
    : file_(require_zip(file)), reader_(read_directory(file_)), unread_bytes_(size) {}

const at::Tensor& Archive::bytes(const std::string& name) {
  if (const auto known = records_.find(name); known != records_.end()) return known->second;
  const auto complain = [&](std::string_view problem) {
    throw Error(concat("its record ", in_quotes(printable(name)), ' ', problem));
  };
  if (!contains(name)) complain("is missing");
  if (number_at<uint16_t>(reader_.getRecordHeaderOffset(name) + kZipMethodAt) != 0) {
    complain("is compressed, which torch.save never does");
  }
  const size_t size = reader_.getRecordSize(name);
  if (size > unread_bytes_) complain("claims more bytes than the file has");
  unread_bytes_ -= size;

  at::Tensor record = at::empty({static_cast<int64_t>(size)}, c10::kByte);
  if (size > 0) reader_.getRecord(name, record.mutable_data_ptr(), size);
  // torch.save leaves zero there when it is told to compute no checksums.
  const uint32_t crc = stored_crc(name, size);
  if (crc != 0 && crc != zip_crc32(view_of(record))) complain("is damaged");
  return records_[name] = std::move(record);
}

std::string_view Archive::text(const std::string& name) { return view_of(bytes(name)); }

template <class T>
T Archive::number_at(size_t offset) {
  T number{};
  file_.seekg(static_cast<std::streamoff>(offset));
  file_.read(reinterpret_cast<char*>(&number), sizeof number);
  if (!file_) throw Error("it is cut short");
  return number;
}

uint32_t Archive::stored_crc(const std::string& name, size_t size) {
  const size_t header = reader_.getRecordHeaderOffset(name);
  if ((number_at<uint16_t>(header + kZipFlagsAt) & kZipCrcFollowsData) == 0) {
    return number_at<uint32_t>(header + kZipCrcAt);
  }
  if (size == 0) return 0;
  const size_t end = reader_.getRecordOffset(name) + size;
  if (number_at<uint32_t>(end) != kZipDescriptorSignature) throw Error("it is damaged");
  return number_at<uint32_t>(end + sizeof kZipDescriptorSignature);
}

}  // namespace nt
