#pragma once

#include <torch/data/example.h>

namespace nt {

/// Inputs and their targets, as `data` and `target`; the same type that `torch::data` uses.
using Example = torch::data::Example<>;

}  // namespace nt
