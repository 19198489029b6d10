#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <utility>
#include <vector>

#include "nshtrainer/config/value.hpp"

namespace nt {

/// Saved state is a tree whose leaves may be tensors.
template <>
inline constexpr bool kIsLeaf<at::Tensor> = true;

/// Tensors with their dotted names, in a module's order.
using NamedTensors = std::vector<std::pair<std::string, at::Tensor>>;

/// The tensor in a leaf; throws an Error for any other value.
NT_API const at::Tensor& as_tensor(const Value& value);

}  // namespace nt
