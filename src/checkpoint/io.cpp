#include "nshtrainer/checkpoint/io.hpp"

#include "nshtrainer/support/links.hpp"

namespace nt {

void CheckpointIO::write(const Value& state, const ByteSink& sink) {
  write_torch_file(state, sink);
}

bool CheckpointIO::save(const Value&, const std::filesystem::path&) { return false; }

LoadedState CheckpointIO::load(const std::filesystem::path& path) { return read_torch_file(path); }

void CheckpointIO::remove(const std::filesystem::path& path) { remove_file(path); }

bool BackgroundCheckpointIO::survives_damage() const {
  const CheckpointIO& inner = *inner_;
  return typeid(inner) == typeid(CheckpointIO) || inner.survives_damage();
}

}  // namespace nt
