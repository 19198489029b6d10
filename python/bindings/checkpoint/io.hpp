#pragma once

#include "common/convert.hpp"
#include "nshtrainer/checkpoint/io.hpp"

namespace nt::python {

/// The native plugin for a `nshtrainer.checkpoint.CheckpointIO`, whose `load_checkpoint` gets the
/// keywords that `load_options` then holds. It takes the GIL as it needs it, and never on the
/// background thread.
std::shared_ptr<CheckpointIO> to_checkpoint_io(py::handle plugin,
                                               const py::dict& load_options = {});

}  // namespace nt::python
