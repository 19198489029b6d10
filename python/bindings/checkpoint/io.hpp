#pragma once

#include "common/convert.hpp"
#include "nshtrainer/checkpoint/io.hpp"

namespace nt::python {

/// The native plugin for a `nshtrainer.checkpoint.CheckpointIO`, or the default one for None. It
/// takes the GIL as it needs it, and never on the background thread.
std::shared_ptr<CheckpointIO> to_checkpoint_io(py::handle plugin);

}  // namespace nt::python
