#include <pybind11/stl.h>

#include "callbacks/copying.hpp"
#include "callbacks/prediction.hpp"
#include "common/areas.hpp"
#include "nshtrainer/callbacks/early_stopping.hpp"
#include "nshtrainer/callbacks/ema.hpp"
#include "nshtrainer/callbacks/finite_checks.hpp"
#include "nshtrainer/callbacks/gradient_skipping.hpp"
#include "nshtrainer/callbacks/lr_monitor.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt::python {
namespace {

template <class T>
using CallbackClass = py::class_<T, Callback, std::shared_ptr<T>>;

std::vector<std::string> find_gradient_problems(const Value& parameters, bool nonfinite,
                                                bool none) {
  NamedTensors named;
  for (const auto& [name, parameter] : parameters.as_dict()) {
    named.emplace_back(name.as_string(), to_tensor(from_tree(parameter)));
  }
  return gradient_problems(named, {.nonfinite_grads = nonfinite, .none_grads = none});
}

}  // namespace

void bind_callbacks(py::module_& module) {
  py::module_ area = module.def_submodule("callbacks");
  area.def("idle", [] { return std::make_shared<Callback>(); });
  area.def("gradient_problems", &find_gradient_problems);

  CallbackClass<EarlyStoppingCallback>(area, "EarlyStopping")
      .def(py::init([](const Value& options) {
        return std::make_shared<EarlyStoppingCallback>(from_value<EarlyStoppingOptions>(options));
      }))
      .def_property(
          "options", [](const EarlyStoppingCallback& self) { return to_value(self.options()); },
          [](EarlyStoppingCallback& self, const Value& options) {
            self.set_options(from_value<EarlyStoppingOptions>(options));
          });

  CallbackClass<LearningRateMonitor>(area, "LearningRateMonitor")
      .def_property_readonly(
          "options", [](const LearningRateMonitor& self) { return to_value(self.config()); })
      .def("rates", &LearningRateMonitor::rates)
      .def("latest", &LearningRateMonitor::latest);

  CallbackClass<EMACallback>(area, "EMA")
      .def("apply_averages", &EMACallback::apply_averages)
      .def("restore_weights", &EMACallback::restore_weights)
      .def("averages", [](const EMACallback& self) {
        Dict averages;
        for (const auto& [name, average] : self.averages()) averages[name] = average;
        return Value(averages);
      });

  CallbackClass<GradientSkippingCallback>(area, "GradientSkipping")
      .def("skipped_steps", &GradientSkippingCallback::skipped_steps);

  bind_copying(area);
  bind_prediction(area);
}

}  // namespace nt::python
