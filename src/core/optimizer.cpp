#include "nshtrainer/core/optimizer.hpp"

namespace nt {

void Optimizer::step_with(const Closure& closure) {
  closure();
  step();
}

void Optimizer::zero_grad() {
  for (const at::Tensor& parameter : parameters()) parameter.mutable_grad().reset();
}

}  // namespace nt
