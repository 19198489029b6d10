#include "nshtrainer/checkpoint/torch_file.hpp"

#include <caffe2/serialize/inline_container.h>

#include <cerrno>
#include <exception>
#include <fstream>
#include <sstream>
#include <system_error>

#include "checkpoint/pickler.hpp"
#include "checkpoint/tree.hpp"
#include "checkpoint/unpickler.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

Serializer& foreign_serializer() {
  static Serializer serializer;
  return serializer;
}

void write_plain_state(const Value& state, const ByteSink& sink) {
  const pickle::Pickled pickled = pickle::dump(state);
  caffe2::serialize::PyTorchStreamWriter zip([&](const void* data, size_t size) {
    sink({static_cast<const char*>(data), size});
    return size;
  });
  const auto add_text = [&](const std::string& name, std::string_view text) {
    zip.writeRecord(name, text.data(), text.size());
  };
  add_text("data.pkl", pickled.program);
  add_text("byteorder", "little");
  for (size_t i = 0; i < pickled.storages.size(); ++i) {
    const at::Tensor& view = pickled.storages[i];
    const c10::Storage storage = (view.is_cpu() ? view : storage_bytes(view).cpu()).storage();
    zip.writeRecord("data/" + std::to_string(i), storage.data(), storage.nbytes());
  }
  zip.writeEndOfFile();
}

}  // namespace

void write_torch_file(const Value& state, const ByteSink& sink) {
  const std::string foreign_part = find_foreign_part(state);
  if (!foreign_part.empty() && !foreign_serializer()) {
    throw UsageError("cannot save the checkpoint: " + foreign_part);
  }
  // LibTorch's zip writer throws from its destructor after a failed write, so it never sees one.
  std::exception_ptr error;
  const ByteSink quiet_sink = [&](std::string_view bytes) {
    try {
      if (!error) sink(bytes);
    } catch (...) {
      error = std::current_exception();
    }
  };
  if (foreign_part.empty()) {
    write_plain_state(state, quiet_sink);
  } else {
    foreign_serializer()(state, quiet_sink);
  }
  if (error) std::rethrow_exception(error);
}

void set_foreign_serializer(Serializer serializer) { foreign_serializer() = std::move(serializer); }

LoadedState parse_torch_file(std::string_view bytes) {
  std::istringstream stream{std::string(bytes)};
  Archive archive(stream, bytes.size());
  return pickle::load(archive);
}

LoadedState read_torch_file(const std::filesystem::path& path) {
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw Error(std::generic_category().message(errno));
    Archive archive(file, std::filesystem::file_size(path));
    return pickle::load(archive);
  } catch (const c10::Error& error) {
    throw IoError(concat("cannot load ", path.string(), ": ", error.what_without_backtrace()));
  } catch (const std::exception& error) {
    throw IoError(concat("cannot load ", path.string(), ": ", error.what()));
  }
}

}  // namespace nt
