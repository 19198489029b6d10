#include <pybind11/stl.h>

#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/nn/dtype.hpp"
#include "nshtrainer/nn/mlp_config.hpp"
#include "nshtrainer/nn/rng.hpp"

namespace nt::python {
namespace {

Value layout_tree(const std::vector<int64_t>& dims, const Value& config, bool has_activation) {
  constexpr std::array kKinds = {"layer_norm", "pre_layers", "linear",
                                 "dropout",    "activation", "post_layers"};
  List slots;
  for (const MLPSlot& slot : mlp_layout(dims, from_value<MLPConfig>(config), has_activation)) {
    slots.emplace_back(List{kKinds.at(static_cast<size_t>(slot.kind)), slot.in_features,
                            slot.out_features, slot.bias});
  }
  return slots;
}

}  // namespace

void bind_nn(py::module_& module) {
  expose_schema(schema_of<MLPConfig>());
  expose_schema(schema_of<RNGConfig>());
  expose_schema(schema_of<DTypeConfig>());
  module.def("mlp_layout", &layout_tree);
}

}  // namespace nt::python
