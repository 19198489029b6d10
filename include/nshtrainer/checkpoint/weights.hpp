#pragma once

#include <filesystem>

#include "nshtrainer/nn/state_dict.hpp"

namespace nt {

/// Atomically writes a module's weights, for Python's `model.load_state_dict(torch.load(path))`.
NT_API void save_state_dict(const torch::nn::Module& module, const std::filesystem::path& path);

/// Loads a module's weights from a checkpoint, or from Python's `torch.save(model.state_dict())`.
/// It changes nothing unless the file is whole and fits, as with the overload for a `Dict`.
NT_API void load_state_dict(torch::nn::Module& module, const std::filesystem::path& path,
                            bool strict = true);

}  // namespace nt
