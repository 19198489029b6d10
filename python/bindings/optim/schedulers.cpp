#include <pybind11/stl.h>

#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/lr_scheduler/config.hpp"

namespace nt::python {
namespace {

using Updates = std::optional<int64_t>;

// A curve with what it was made from, so that a scheduler can be pickled.
struct PythonCurve {
  PythonCurve(Value tree, const std::function<Updates()>& count_updates) : config(std::move(tree)) {
    const SchedulerContext context{[&] { return updates = count_updates(); }};
    curve = from_value<LRSchedulerConfig>(config)->curve(context).value();
  }

  Value config;
  Updates updates;
  LRCurve curve;
};

void bind_curve(py::module_& module) {
  py::class_<PythonCurve>(module, "LRCurve")
      .def(py::init([](Value config, py::function count_updates) {
        return PythonCurve(std::move(config), [&] { return count_updates().cast<Updates>(); });
      }))
      .def_property_readonly("initial_divisor",
                             [](const PythonCurve& self) { return self.curve.initial_divisor; })
      .def("advance",
           [](const PythonCurve& self, double base, double last, double scale, double current,
              int64_t step) {
             const GroupRate next = self.curve.advance({base, last, scale}, current, step);
             return std::pair(next.last, next.scale);
           })
      .def("momentum",
           [](const PythonCurve& self, int64_t step) {
             return self.curve.momentum ? Value(self.curve.momentum(step)) : Value();
           })
      .def(py::pickle([](const PythonCurve& self) { return std::pair(self.config, self.updates); },
                      [](const std::pair<Value, Updates>& state) {
                        return PythonCurve(state.first, [&] { return state.second; });
                      }));
}

}  // namespace

void bind_schedulers(py::module_& module) {
  expose_registry(LRSchedulerConfigBase::registry());
  bind_curve(module);
  module.def("epochs_to_steps", [](const Value& epochs, int64_t steps_per_epoch) {
    return from_value<EpochsConfig>(epochs).to_steps(steps_per_epoch).value;
  });

  // Lets tests run what a C++ program runs beside torch's schedulers.
  py::class_<Scheduler, std::shared_ptr<Scheduler>>(module, "NativeScheduler")
      .def(py::init([](const Value& config, std::shared_ptr<Optimizer> optimizer, Updates updates) {
        const SchedulerContext context{[&] { return updates; }};
        return from_value<LRSchedulerConfig>(config)
            .create(std::move(optimizer), context)
            .scheduler;
      }))
      .def("step", &Scheduler::step, py::arg("metric") = py::none())
      .def("state_dict", &Scheduler::state_dict)
      .def("load_state_dict", &Scheduler::load_state_dict);
}

}  // namespace nt::python
