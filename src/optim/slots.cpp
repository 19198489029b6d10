#include "optim/slots.hpp"

#include <ATen/ops/empty_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/view_as_real.h>
#include <c10/core/DefaultDtype.h>

#include <algorithm>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::optim {
namespace {

// Going through the dispatcher would cost more than updating a small parameter does.
bool is_cpu_float(const at::Tensor& tensor) {
  return tensor.is_cpu() && tensor.scalar_type() == at::kFloat && tensor.numel() == 1;
}

double read_number(const at::Tensor& tensor) {
  return is_cpu_float(tensor) ? *tensor.const_data_ptr<float>() : tensor.item<double>();
}

void write_number(const at::Tensor& tensor, double value) {
  if (is_cpu_float(tensor)) {
    *tensor.mutable_data_ptr<float>() = static_cast<float>(value);
  } else {
    tensor.fill_(value);
  }
}

at::Tensor new_state(const StateKey& key, const at::Tensor& param) {
  if (is_counter(key.name)) {
    const bool wide = c10::get_default_dtype_as_scalartype() == at::kDouble;
    return at::scalar_tensor(key.initial, wide ? at::kDouble : at::kFloat);
  }
  at::Tensor tensor = at::empty_like(param);
  as_real(tensor).fill_(key.initial);
  return tensor;
}

}  // namespace

bool is_counter(std::string_view key) {
  return key == "step" || key == "mu" || key == "eta" || key == "mu_product";
}

void require_dense(Slots slots) {
  if (std::ranges::any_of(slots, [](const ParamSlot& slot) { return slot.grad.is_sparse(); })) {
    throw UsageError("this optimizer cannot use sparse gradients; use SGD or Adagrad");
  }
}

void start_state(ParamSlot& slot, std::initializer_list<StateKey> keys) {
  if (!slot.state->empty()) return;
  ParamState state{{"step", new_state({"step"}, slot.param)}};
  for (const StateKey& key : keys) state.emplace(key.name, new_state(key, slot.param));
  *slot.state = std::move(state);
}

std::vector<Slots> begin_step(Slots slots, std::initializer_list<StateKey> keys) {
  std::vector<Slots> runs;
  double run_step = 0;
  for (ParamSlot& slot : slots) {
    start_state(slot, keys);
    const at::Tensor& count = state_of(slot, "step");
    const double step = read_number(count) + 1;
    write_number(count, step);
    const auto differs = [&](const StateKey& key) {
      return is_counter(key.name) &&
             read_number(state_of(slot, key.name)) != counter(runs.back(), key.name);
    };
    if (runs.empty() || step != run_step || std::ranges::any_of(keys, differs)) {
      runs.emplace_back(&slot, 1);
    } else {
      runs.back() = {runs.back().data(), runs.back().size() + 1};
    }
    run_step = step;
  }
  return runs;
}

const at::Tensor& state_of(const ParamSlot& slot, std::string_view key) {
  for (const auto& [name, tensor] : *slot.state) {
    if (name == key) return tensor;
  }
  throw UsageError(concat("the optimizer's state has no ", key,
                          "; it was begun by another optimizer, or under other options"));
}

double counter(Slots run, std::string_view key) { return read_number(state_of(run.front(), key)); }

void set_counter(Slots run, std::string_view key, double value) {
  for (const ParamSlot& slot : run) write_number(state_of(slot, key), value);
}

at::Tensor as_real(const at::Tensor& tensor) {
  if (!tensor.is_complex() || tensor.is_sparse()) return tensor;
  return at::view_as_real(tensor.resolve_conj());
}

}  // namespace nt::optim
