#include "nshtrainer/optim/native_optimizer.hpp"

#include <ATen/ExpandUtils.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/GradMode.h>

#include <unordered_set>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "optim/slots.hpp"

namespace nt {
namespace {

// State takes its parameter's device, type and layout, which the fast routes need.
at::Tensor restored_state(const std::string& key, const at::Tensor& saved,
                          const at::Tensor& param) {
  if (optim::is_counter(key)) return saved.to(at::kCPU, saved.scalar_type(), false, /*copy=*/true);
  if (saved.sizes() == param.sizes() && !saved.is_sparse()) {
    return at::empty_like(param).copy_(saved);
  }
  // Statistics of rows or columns keep every dimension.
  if (saved.dim() != param.dim() || !at::is_expandable_to(saved.sizes(), param.sizes())) {
    throw UsageError(concat("the saved ", key, " has shape ", saved.sizes(),
                            ", but its parameter has shape ", param.sizes()));
  }
  return saved.to(param.device(), param.scalar_type(), false, /*copy=*/true);
}

}  // namespace

NativeOptimizer::NativeOptimizer(std::string name, UpdateRule rule, Dict defaults,
                                 std::vector<ParamGroup> groups, OptionCheck check)
    : name_(std::move(name)),
      rule_(rule),
      defaults_(std::move(defaults)),
      check_(std::move(check)),
      groups_(std::move(groups)) {
  std::unordered_set<const void*> seen;
  for (ParamGroup& group : groups_) {
    for (const at::Tensor& param : group.params) {
      if (!param.defined() || !param.is_leaf()) {
        throw UsageError(concat(name_, " was given a tensor that is undefined or computed from ",
                                "others, which would never get a gradient"));
      }
      if (!seen.insert(param.unsafeGetTensorImpl()).second) {
        throw UsageError(concat(name_, " was given one parameter twice; list each once"));
      }
    }
    for (const auto& item : group.options) check_key(item.first.as_string());
    Dict options = defaults_;
    options.update(group.options);
    check_options(options);
    group.options = std::move(options);
  }
  if (seen.empty()) {
    throw UsageError(concat(name_, " was given no parameters; did you call register_module?"));
  }
  states_.resize(seen.size());
}

void NativeOptimizer::check_key(const std::string& key) const {
  if (defaults_.contains(key) || key == "name" || key == "initial_lr" || key == "max_lr") return;
  std::vector<std::string> known{"name"};
  for (const auto& item : defaults_) known.push_back(item.first.as_string());
  throw UsageError(concat(name_, " has no option ", in_quotes(key), "; ", suggest(key, known)));
}

void NativeOptimizer::check_options(const Dict& options) const {
  if (check_) check_(options);
  // With nothing to update, a rule only reads its options, and refuses those that it cannot honour.
  rule_(options, {});
}

void NativeOptimizer::step() {
  const c10::NoGradGuard no_grad;
  ParamState* state = states_.data();
  std::vector<ParamSlot> slots;
  slots.reserve(states_.size());
  for (const ParamGroup& group : groups_) {
    slots.clear();
    for (const at::Tensor& param : group.params) {
      if (const at::Tensor& grad = param.grad(); grad.defined())
        slots.push_back({param, grad, state});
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
  Dict& options = groups_.at(group).options;
  // Schedulers set the rate at every step, which a full check would slow.
  if (key == "lr" && value.is_number() && value.as_double() >= 0) {
    options[key] = value;
    return;
  }
  if (!options.contains(key)) check_key(key);
  Dict changed = options;
  changed[key] = value;
  check_options(changed);
  options = std::move(changed);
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

Dict NativeOptimizer::restored_options(size_t group, const Dict& saved) const {
  // Older versions of torch.optim lack some flags, but never a number.
  for (const auto& [key, value] : defaults_) {
    if ((value.is_number() || value.is_sequence()) && !saved.contains(key)) {
      throw UsageError(concat("the saved state is not ", name_, "'s: it has no ", key.summary()));
    }
  }
  Dict options = groups_[group].options;
  for (const auto& [key, value] : saved) {
    // These two say how the saving program ran, and change no result.
    if (key == "params" || key == "capturable" || key == "differentiable") continue;
    const auto* tensor = value.get_if<at::Tensor>();
    options[key] = tensor != nullptr && tensor->numel() == 1 ? tensor->item<double>() : value;
  }
  check_options(options);
  return options;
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
  std::vector<ParamGroup> groups = groups_;
  std::vector<ParamState> states;
  for (size_t g = 0; g < groups_.size(); ++g) {
    groups[g].options = restored_options(g, saved_groups[g].as_dict());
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
  groups_ = std::move(groups);
}

}  // namespace nt
