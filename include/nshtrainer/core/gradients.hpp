#pragma once

#include <vector>

#include "nshtrainer/core/settings.hpp"
#include "nshtrainer/core/state.hpp"
#include "nshtrainer/core/strategy.hpp"

namespace nt {

/// The gradients of those parameters that have one.
NT_API std::vector<at::Tensor> gradients_of(const std::vector<at::Tensor>& parameters);

/// The p-norm of each tensor, stacked; empty if there are no tensors.
NT_API at::Tensor norms_of(const std::vector<at::Tensor>& tensors, double p = 2);

/// Clips the parameters' gradients in place, wherever the strategy keeps them.
NT_API void clip_gradients(const std::vector<at::Tensor>& parameters, const Clipping& clipping,
                           const Strategy& strategy = {});

/// Multiplies the gradients by `factor`.
NT_API void scale_gradients(const std::vector<at::Tensor>& gradients, double factor);

}  // namespace nt
