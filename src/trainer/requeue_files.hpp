#pragma once

#include "nshtrainer/checkpoint/store.hpp"

namespace nt {

/// The checkpoints `hpc_ckpt_N.ckpt` in a run's folder, newest first.
std::vector<std::filesystem::path> requeue_checkpoints(const std::filesystem::path& folder);

/// The place for the next one, which replaces them.
Destination next_requeue_checkpoint(const std::filesystem::path& folder);

}  // namespace nt
