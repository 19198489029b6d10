#pragma once

#include "nshtrainer/core/state.hpp"

namespace torch::nn {
class Module;
}

namespace nt {

/// A module's parameters and buffers under the names that Python gives them, sharing their memory.
NT_API Dict state_dict(const torch::nn::Module& module);

/// Copies saved tensors into a module. It changes nothing, and throws a UsageError that names
/// each one, if a shape is wrong or, when `strict`, a key is missing or unexpected.
NT_API void load_state_dict(torch::nn::Module& module, const Dict& state, bool strict = true);

}  // namespace nt
