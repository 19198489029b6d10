#include "nshtrainer/core/strategy.hpp"

#include <ATen/ops/linalg_vector_norm.h>

#include "nshtrainer/core/gradients.hpp"
#include "nshtrainer/core/model.hpp"

namespace nt {

void Strategy::place(Model& model, const Placement& placement) { model.place(placement); }

void Strategy::step(Optimizer& optimizer, const Closure& closure) {
  closure ? optimizer.step_with(closure) : optimizer.step();
}

std::vector<at::Tensor> Strategy::own_gradients(const std::vector<at::Tensor>& parameters) const {
  std::vector<at::Tensor> parts;
  parts.reserve(parameters.size());
  for (const at::Tensor& parameter : parameters) {
    if (at::Tensor part = own_gradient(parameter); part.defined()) parts.push_back(std::move(part));
  }
  return parts;
}

void Strategy::drop_gradients(Optimizer& optimizer) {
  for (const at::Tensor& parameter : optimizer.parameters()) parameter.mutable_grad().reset();
}

at::Tensor Strategy::norms_of(const std::vector<at::Tensor>& parts, double p) const {
  return nt::norms_of(parts, p);
}

at::Tensor Strategy::total_norm(const std::vector<at::Tensor>& parts, double p) const {
  const at::Tensor norms = norms_of(parts, p);
  return parts.empty() ? norms.sum() : at::linalg_vector_norm(norms, p);
}

Value Strategy::weights_to_save(const Model& model) const { return model.state_dict(); }

void Strategy::load_weights(Model& model, const Value& state) { model.load_state_dict(state); }

}  // namespace nt
