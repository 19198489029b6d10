#pragma once

#include <map>
#include <span>
#include <string>

#include "nshtrainer/core/state.hpp"

namespace nt {

/// An optimizer's tensors for one parameter, under `torch.optim`'s names.
using ParamState = std::map<std::string, at::Tensor, std::less<>>;

/// A parameter that has a gradient, and its state, which a rule creates on first use.
struct ParamSlot {
  at::Tensor param;
  at::Tensor grad;
  ParamState* state = nullptr;
};

/// Updates one group's parameters. `options` has `torch.optim`'s keys, and gradient mode is off.
using UpdateRule = void (*)(const Dict& options, std::span<ParamSlot> slots);

/// The rule of Adam and, with `decoupled_weight_decay`, of AdamW.
NT_API void adam_update(const Dict& options, std::span<ParamSlot> slots);

/// The rule of SGD.
NT_API void sgd_update(const Dict& options, std::span<ParamSlot> slots);

}  // namespace nt
