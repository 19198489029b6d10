#include "nshtrainer/plugins/checkpoint_io.hpp"

#include "nshtrainer/checkpoint/io.hpp"

namespace nt {

std::shared_ptr<Plugin> TorchCheckpointIOPlugin::create(const RunSettings&) {
  return std::make_shared<CheckpointIO>();
}

void TorchCheckpointIOPlugin::describe(Fields<TorchCheckpointIOPlugin>& f) {
  f.tag("torch_checkpoint");
  f.doc("Writes checkpoints on the training thread, with no copy of the state.");
}

std::shared_ptr<Plugin> AsyncCheckpointIOPlugin::create(const RunSettings&) {
  return std::make_shared<BackgroundCheckpointIO>();
}

void AsyncCheckpointIOPlugin::describe(Fields<AsyncCheckpointIOPlugin>& f) {
  f.tag("async_checkpoint");
  f.doc("Writes checkpoints while training goes on, as happens by default.");
  f.add("checkpoint_io", &AsyncCheckpointIOPlugin::checkpoint_io,
        "The writer that it runs, which is also the default.");
}

}  // namespace nt
