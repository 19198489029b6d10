#include "nshtrainer/optim/native_optimizer.hpp"

#include <ATen/ops/empty_like.h>
#include <c10/core/GradMode.h>

#include <unordered_set>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// State shaped like its parameter takes the parameter's layout, which the fused kernels need.
at::Tensor restored_state(const std::string& key, const at::Tensor& saved,
                          const at::Tensor& param) {
  if (key == "step") return saved.to(at::kCPU, saved.scalar_type(), false, /*copy=*/true);
  if (saved.sizes() == param.sizes() && !saved.is_sparse()) {
    return at::empty_like(param).copy_(saved);
  }
  return saved.to(param.device(), saved.scalar_type(), false, /*copy=*/true);
}

}  // namespace

NativeOptimizer::NativeOptimizer(std::string name, UpdateRule rule, const Dict& defaults,
                                 std::vector<ParamGroup> groups)
    : name_(std::move(name)), rule_(rule), groups_(std::move(groups)) {
  std::unordered_set<const void*> seen;
  for (ParamGroup& group : groups_) {
    for (const at::Tensor& param : group.params) {
      if (!seen.insert(param.unsafeGetTensorImpl()).second) {
        throw UsageError(concat(name_, " was given one parameter twice; list each once"));
      }
    }
    Dict options = defaults;
    options.update(group.options);
    group.options = std::move(options);
  }
  if (seen.empty()) {
    throw UsageError(concat(name_, " was given no parameters; did you call register_module?"));
  }
  states_.resize(seen.size());
}

void NativeOptimizer::step() {
  const c10::NoGradGuard no_grad;
  ParamState* state = states_.data();
  std::vector<ParamSlot> slots;
  for (const ParamGroup& group : groups_) {
    slots.clear();
    for (const at::Tensor& param : group.params) {
      if (param.grad().defined()) slots.push_back({param, param.grad(), state});
      ++state;
    }
    rule_(group.options, slots);
  }
}

std::vector<at::Tensor> NativeOptimizer::parameters() const {
  std::vector<at::Tensor> all;
  all.reserve(states_.size());
  for (const ParamGroup& group : groups_) {
    all.insert(all.end(), group.params.begin(), group.params.end());
  }
  return all;
}

Value NativeOptimizer::option(size_t group, const std::string& key) const {
  const Value* value = groups_.at(group).options.find(key);
  return value != nullptr ? *value : Value();
}

void NativeOptimizer::set_option(size_t group, const std::string& key, const Value& value) {
  groups_.at(group).options[key] = value;
}

Value NativeOptimizer::state_dict() const {
  Dict states;
  for (size_t index = 0; index < states_.size(); ++index) {
    Dict tensors;
    for (const auto& [key, tensor] : states_[index]) tensors[key] = tensor;
    if (!tensors.empty()) states[index] = std::move(tensors);
  }
  List groups;
  size_t index = 0;
  for (const ParamGroup& group : groups_) {
    List indices(group.params.size());
    for (Value& slot : indices) slot = index++;
    groups.emplace_back(group.options).as_dict()["params"] = std::move(indices);
  }
  return Dict{{"state", std::move(states)}, {"param_groups", std::move(groups)}};
}

void NativeOptimizer::load_state_dict(const Value& state) {
  const List& saved_groups = state.at("param_groups").as_list();
  const auto same_size = [](const Value& saved, const ParamGroup& group) {
    return saved.at("params").as_list().size() == group.params.size();
  };
  if (!std::ranges::equal(saved_groups, groups_, same_size)) {
    throw UsageError(concat("the saved state of ", name_, " has other parameter groups"));
  }
  const c10::NoGradGuard no_grad;
  std::vector<ParamState> states;
  for (size_t g = 0; g < groups_.size(); ++g) {
    const List& indices = saved_groups[g].at("params").as_list();
    for (size_t i = 0; i < indices.size(); ++i) {
      ParamState& restored = states.emplace_back();
      const Value* saved = state.at("state").find(indices[i]);
      if (saved == nullptr) continue;
      for (const auto& [key, value] : saved->as_dict()) {
        if (value.is_null()) continue;
        restored[key.as_string()] =
            restored_state(key.as_string(), as_tensor(value), groups_[g].params[i]);
      }
    }
  }
  states_ = std::move(states);
  for (size_t g = 0; g < groups_.size(); ++g) {
    groups_[g].options.update(saved_groups[g].as_dict());
    groups_[g].options.erase("params");
  }
}

}  // namespace nt
