#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/optim/config.hpp"

namespace nt::python {
namespace {

std::shared_ptr<Optimizer> create_native_optimizer(const Value& config, const Value& given_groups) {
  std::vector<ParamGroup> groups;
  for (const Value& given : given_groups.as_list()) {
    ParamGroup& group = groups.emplace_back(ParamGroup{.options = given.as_dict()});
    group.options.erase("params");
    for (const Value& param : given.at("params").as_list())
      group.params.push_back(as_tensor(param));
  }
  return from_value<OptimizerConfig>(config).create(std::move(groups));
}

}  // namespace

void bind_optimizers(py::module_& module) {
  expose_registry(OptimizerConfigBase::registry());

  // Lets tests and benchmarks run what a C++ program runs beside torch.optim.
  py::class_<Optimizer, std::shared_ptr<Optimizer>>(module, "NativeOptimizer")
      .def(py::init(&create_native_optimizer))
      .def("step", &Optimizer::step)
      .def("set_option", &Optimizer::set_option)
      .def("state_dict", &Optimizer::state_dict)
      .def("load_state_dict", &Optimizer::load_state_dict);
}

}  // namespace nt::python
