#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "nshtrainer/optim/update_rule.hpp"

namespace nt::optim {

/// Parameters to update.
using Slots = std::span<ParamSlot>;

/// A key of a rule's state, and the value that it starts with.
struct StateKey {
  std::string_view name;
  double initial = 0;
};

/// Whether the state under this key is one number, which stays on the CPU.
bool is_counter(std::string_view key);

/// Throws if a slot's gradient is sparse.
void require_dense(Slots slots);

/// Gives a slot that has no state a `step` and these keys, shaped like its parameter unless they
/// are counters.
void start_state(ParamSlot& slot, std::initializer_list<StateKey> keys);

/// Starts each slot's state, adds one to its `step`, and splits the slots into runs whose counters
/// are equal, so that one formula serves a whole run.
std::vector<Slots> begin_step(Slots slots, std::initializer_list<StateKey> keys);

/// The slot's state under `key`; throws if it has none.
const at::Tensor& state_of(const ParamSlot& slot, std::string_view key);

/// The counter that the slots of a run share.
double counter(Slots run, std::string_view key);

/// Sets a counter in each slot of a run.
void set_counter(Slots run, std::string_view key, double value);

/// A complex tensor as pairs of reals, which is how rules see it; any other tensor as it is.
at::Tensor as_real(const at::Tensor& tensor);

}  // namespace nt::optim
