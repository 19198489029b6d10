#include "nshtrainer/core/state.hpp"

#include "nshtrainer/support/error.hpp"

namespace nt {

const at::Tensor& as_tensor(const Value& value) {
  if (const auto* tensor = value.get_if<at::Tensor>()) return *tensor;
  throw Error("expected a tensor, got " + value.summary());
}

}  // namespace nt
