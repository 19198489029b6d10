#include "nshtrainer/nn/state_dict.hpp"

#include <torch/nn/module.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

void collect_state(const torch::nn::Module& module, const std::string& prefix, Dict& state) {
  for (const auto& own : {module.named_parameters(false), module.named_buffers(false)}) {
    for (const auto& item : own) {
      if (item.value().defined()) state[prefix + item.key()] = item.value().detach();
    }
  }
  for (const auto& child : module.named_children()) {
    collect_state(*child.value(), prefix + child.key() + '.', state);
  }
}

}  // namespace

Dict state_dict(const torch::nn::Module& module) {
  Dict state;
  collect_state(module, "", state);
  return state;
}

void load_state_dict(torch::nn::Module& module, const Dict& state, bool strict) {
  const Dict own = state_dict(module);
  std::vector<std::string> problems;
  for (const auto& [key, target] : own) {
    const Value* saved = state.find(key);
    const auto* tensor = saved != nullptr ? saved->get_if<at::Tensor>() : nullptr;
    if (tensor == nullptr) {
      if (strict) problems.push_back(concat(key.as_string(), ": missing"));
    } else if (tensor->sizes() != as_tensor(target).sizes()) {
      problems.push_back(concat(key.as_string(), ": expected shape ", as_tensor(target).sizes(),
                                ", got ", tensor->sizes()));
    }
  }
  for (const auto& [key, saved] : state) {
    if (strict && !own.contains(key)) problems.push_back(concat(key.summary(), ": unexpected"));
  }
  if (!problems.empty()) {
    throw UsageError(concat("the saved weights do not fit the model:\n  ", join(problems, "\n  ")));
  }
  const c10::NoGradGuard no_grad;
  for (const auto& [key, saved] : state) {
    const auto* tensor = saved.get_if<at::Tensor>();
    if (tensor != nullptr && own.contains(key)) as_tensor(own.at(key)).copy_(*tensor);
  }
}

}  // namespace nt
