#include "nshtrainer/nn/module.hpp"

#include <unordered_set>

#include "nshtrainer/nn/state_dict.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

NamedTensors ModuleBase::parameter_list() const {
  NamedTensors list;
  std::unordered_set<const void*> seen;
  for (const auto& item : named_parameters()) {
    if (seen.insert(item.value().unsafeGetTensorImpl()).second) list.push_back(item.pair());
  }
  return list;
}

std::vector<Layer> ModuleBase::layers() const {
  std::vector<Layer> layers;
  for (const auto& child : named_modules("", /*include_self=*/false)) {
    const torch::nn::Module& module = *child.value();
    std::string type = class_name(typeid(module));
    if (type.ends_with("Impl")) type.resize(type.size() - 4);
    layers.push_back({child.key(), type, module.parameters(), module.is_training()});
  }
  return layers;
}

Value ModuleBase::state_dict() const { return nt::state_dict(*this); }

void ModuleBase::load_state_dict(const Value& state) {
  nt::load_state_dict(*this, state.as_dict());
}

// Module::to(dtype) would convert integer buffers too.
void ModuleBase::place(const Placement& placement) {
  to(placement.device);
  if (!placement.floating_type) return;
  for (const auto& tensors : {parameters(), buffers()}) {
    for (const at::Tensor& tensor : tensors) {
      if (tensor.is_floating_point()) tensor.set_data(tensor.detach().to(*placement.floating_type));
    }
  }
}

void ModuleBase::enter_evaluation(Stage) {
  was_training_ = is_training();
  saved_modes_.clear();
  for (const auto& module : modules(/*include_self=*/false)) {
    saved_modes_.emplace_back(module, module->is_training());
  }
  eval();
}

// Parents come before their children, whose modes they overwrite.
void ModuleBase::leave_evaluation(Stage) {
  train(was_training_);
  for (const auto& [module, training] : std::exchange(saved_modes_, {})) {
    if (module->is_training() != training) module->train(training);
  }
}

void ModuleBase::missing_step(Stage stage) const {
  throw UsageError(concat(class_name(typeid(*this)), " was given a ", short_name(stage),
                          " loader, so it must override ", step_name(stage)));
}

}  // namespace nt
