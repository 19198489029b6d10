#include <c10/core/GradMode.h>

#include "nshtrainer/callbacks/ema.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// The strides tell a square weight from one that is tied to its transpose.
using MemoryView = std::pair<const void*, std::vector<int64_t>>;

MemoryView memory_of(const at::Tensor& tensor) {
  return {tensor.const_data_ptr(), tensor.strides().vec()};
}

// The keys under which each tensor's memory appears; tied weights have several.
std::multimap<MemoryView, Value> keys_by_memory(const Dict& weights) {
  std::multimap<MemoryView, Value> keys;
  for (const auto& [key, value] : weights) {
    const auto* tensor = value.get_if<at::Tensor>();
    if (tensor != nullptr && tensor->has_storage()) keys.emplace(memory_of(*tensor), key);
  }
  return keys;
}

// Returns whether the entry was there, and was of the parameter's shape and type.
bool replace_weight(Dict& weights, const Value& key, const at::Tensor& replacement) {
  const Value* entry = weights.find(key);
  const auto* tensor = entry != nullptr ? entry->get_if<at::Tensor>() : nullptr;
  if (tensor == nullptr || tensor->sizes() != replacement.sizes()) return false;
  const bool same_type = tensor->dtype() == replacement.dtype();
  weights[key] = replacement.to(tensor->scalar_type());
  return same_type;
}

}  // namespace

Dict EMACallback::saved_state() const {
  Dict averaged;
  Dict original;
  for (const Slot& slot : slots_) {
    averaged[slot.name] = slot.average;
    original[slot.name] = slot.original.defined() ? slot.original : slot.parameter.detach();
  }
  return {{"averaged", std::move(averaged)},
          {"original", std::move(original)},
          {"steps", to_value(steps_)}};
}

// Whatever `state_dict` comes to hold exactly is null in this callback's state, and so saved once.
void EMACallback::on_save_checkpoint(Run& run, Dict& checkpoint) {
  settle(run);
  Dict state = saved_state();
  Dict& weights = checkpoint["state_dict"].as_dict();
  const auto keys = keys_by_memory(weights);
  const bool averages = !config_.validate_original_weights || swaps_ > 0;
  Dict& shown = state[averages ? "averaged" : "original"].as_dict();
  for (const Slot& slot : slots_) {
    const at::Tensor tensor = as_tensor(shown.at(slot.name));
    const auto [first, last] = keys.equal_range(memory_of(slot.parameter));
    bool held = false;
    for (auto key = first; key != last; ++key) held |= replace_weight(weights, key->second, tensor);
    if (first == last) replace_weight(weights, slot.name, tensor);
    if (held) shown[slot.name] = {};
  }
  const Value* callbacks = checkpoint.find("callbacks");
  if (callbacks != nullptr && callbacks->find(state_key()) != nullptr) {
    checkpoint["callbacks"].as_dict()[state_key()].as_dict().update(state);
  }
}

// The averages so far must not be laid over the weights of a checkpoint that has none.
void EMACallback::on_load_checkpoint(Run& run, Dict&) {
  forget();
  parameters_ = run.model().parameter_list();
  predicting_ = run.entry() == Entry::predict;
}

void EMACallback::load_state_dict(const Value& state) {
  const std::map<std::string, at::Tensor> parameters(parameters_.begin(), parameters_.end());
  const Dict& averaged = state.at("averaged").as_dict();
  for (const auto& [name, average] : averaged) {
    const auto found = parameters.find(name.as_string());
    const Value& saved = average.is_null() ? state.at("original").at(name) : average;
    if (found == parameters.end() || found->second.sizes() != as_tensor(saved).sizes()) {
      throw UsageError(concat("the saved EMA of ", name.summary(), " fits no parameter"));
    }
  }
  forget();
  const c10::NoGradGuard no_grad;
  for (const auto& [name, average] : averaged) {
    const at::Tensor& parameter = parameters.at(name.as_string());
    add_slot(name.as_string(), parameter, average.is_null() ? parameter : as_tensor(average));
    const Value& original = state.at("original").at(name);
    if (!original.is_null()) parameter.copy_(as_tensor(original));
  }
  steps_ = from_value<std::vector<int64_t>>(state.at("steps"));
  // Predicting from a checkpoint uses its `state_dict`, with or without this callback.
  evaluating_ = std::exchange(predicting_, false) && !config_.validate_original_weights;
  if (evaluating_) swap_in();
}

}  // namespace nt
