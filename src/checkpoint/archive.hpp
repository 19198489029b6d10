#pragma once

#include <ATen/core/Tensor.h>
#include <caffe2/serialize/inline_container.h>

#include <istream>
#include <string>
#include <unordered_map>

namespace nt {

/// The records of a `torch.save` zip. LibTorch's reader trusts sizes and skips checksums, so this
/// checks both.
class Archive {
 public:
  /// The stream, which holds `size` bytes, must outlive it.
  Archive(std::istream& file, size_t size);

  /// Whether there is a record of this name.
  bool contains(const std::string& name) { return reader_.hasRecord(name); }

  /// A record as a tensor of bytes, which is the same one each time.
  const at::Tensor& bytes(const std::string& name);

  /// A record as text, which lives as long as the archive.
  std::string_view text(const std::string& name);

 private:
  template <class T>
  T number_at(size_t offset);
  uint32_t stored_crc(const std::string& name, size_t size);

  std::istream& file_;
  caffe2::serialize::PyTorchStreamReader reader_;
  size_t unread_bytes_;
  std::unordered_map<std::string, at::Tensor> records_;
};

}  // namespace nt
