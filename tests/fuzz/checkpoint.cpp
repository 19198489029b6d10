#include <caffe2/serialize/inline_container.h>
#include <sys/mman.h>

#include <fstream>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/support/error.hpp"
#include "target.hpp"

// LibTorch's reader loses a few bytes when its constructor refuses a file.
extern "C" const char* __lsan_default_suppressions() { return "leak:mz_zip_reader_"; }

namespace nt::fuzz {
namespace {

// Checksums turn away nearly every changed zip, so a bare pickle gets a sound one around it.
std::string zip_around(std::string_view program) {
  std::string bytes;
  caffe2::serialize::PyTorchStreamWriter zip([&](const void* data, size_t size) {
    bytes.append(static_cast<const char*>(data), size);
    return size;
  });
  zip.writeRecord("data.pkl", program.data(), program.size());
  const std::string storage(5056, '\1');  // As large as any in the first input.
  for (int i = 0; i < 15; ++i) {
    zip.writeRecord("data/" + std::to_string(i), storage.data(), storage.size());
  }
  zip.writeEndOfFile();
  return bytes;
}

LoadedState read_bytes(std::string_view bytes) {
  static const std::string path = "/proc/self/fd/" + std::to_string(memfd_create("checkpoint", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return read_torch_file(path);
}

// Writing reads all of each tensor's memory, which shows the sanitizer any that is not its own.
std::string bytes_of(const Value& state) {
  std::string bytes;
  write_torch_file(state, [&](std::string_view more) { bytes += more; });
  return bytes;
}

}  // namespace

void check(std::string_view input) {
  Value state;
  try {
    state = read_bytes(input.starts_with("PK") ? std::string(input) : zip_around(input)).state;
  } catch (const IoError&) {
    return;
  }
  if (!is_plain_state(state)) return;
  const std::string saved = bytes_of(state);
  require(bytes_of(read_bytes(saved).state) == saved, "what was loaded is saved and read back");
}

}  // namespace nt::fuzz
