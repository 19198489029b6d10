#pragma once

#include "checkpoint/archive.hpp"
#include "nshtrainer/checkpoint/torch_file.hpp"

namespace nt::pickle {

/// The tree in an archive. Only mappings and dense tensors are rebuilt, by code of our own.
LoadedState load(Archive& archive);

}  // namespace nt::pickle
