#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/components.hpp"
#include "adapters/optimizer.hpp"
#include "adapters/values.hpp"
#include "distributed/front_end.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

Stage to_stage(std::string_view name) { return from_value<Stage>(name, "a stage"); }

Value from_moment(const std::optional<Moment>& moment) {
  if (!moment) return {};
  return List{Duration(moment->wall.time_since_epoch()).count(),
              Duration(moment->steady.time_since_epoch()).count()};
}

void bind_schedule(py::module_& module) {
  py::class_<Schedule>(module, "Schedule")
      .def_readwrite("max_epochs", &Schedule::max_epochs)
      .def_readwrite("max_steps", &Schedule::max_steps)
      .def_readwrite("min_epochs", &Schedule::min_epochs)
      .def_readwrite("min_steps", &Schedule::min_steps)
      .def_readwrite("check_val_every_n_epoch", &Schedule::check_val_every_n_epoch)
      .def_readwrite("num_sanity_val_steps", &Schedule::num_sanity_val_steps)
      .def_readwrite("log_every_n_steps", &Schedule::log_every_n_steps)
      .def_readwrite("accumulate_grad_batches", &Schedule::accumulate_grad_batches)
      .def_readwrite("reload_dataloaders_every_n_epochs",
                     &Schedule::reload_dataloaders_every_n_epochs)
      .def_property(
          "val_check_interval", [](const Schedule& s) { return to_value(s.val_check_interval); },
          [](Schedule& s, const Value& interval) {
            s.val_check_interval = from_value<decltype(s.val_check_interval)>(interval);
          })
      .def_property_readonly("clipping",
                             [](const Schedule& s) -> Value {
                               if (!s.clipping) return List(2);
                               return List{s.clipping->value, name_of(s.clipping->algorithm)};
                             })
      .def("limit",
           [](const Schedule& s, std::string_view stage) {
             return to_value(s.limit_batches[to_stage(stage)]);
           })
      .def("set_limit", [](Schedule& s, std::string_view stage, const Value& limit) {
        s.limit_batches[to_stage(stage)] = from_value<BatchLimit>(limit);
      });
}

void step_optimizer(Run& run, py::handle optimizer, const py::object& closure) {
  const Closure gradients = [&] {
    const py::object loss = closure();
    return is_tensor(loss) ? to_tensor(loss) : at::Tensor();
  };
  run.step_optimizer(*to_optimizer(run, optimizer), closure.is_none() ? Closure() : gradients);
}

}  // namespace

void bind_run(py::module_& module) {
  bind_schedule(module);
  py::class_<Run>(module, "Run")
      .def_property_readonly("schedule", &Run::schedule)
      .def_property_readonly("metrics", &Run::metrics)
      .def_property_readonly("global_step", &Run::global_step)
      .def_property_readonly("current_epoch", &Run::current_epoch)
      .def_property_readonly("folder", [](const Run& run) { return run.settings().folder; })
      .def_property_readonly("entry", [](const Run& run) { return to_value(run.entry()); })
      .def_property_readonly("stage", [](const Run& run) { return to_value(run.stage()); })
      .def_property_readonly("sanity_checking", &Run::sanity_checking)
      .def_property_readonly("is_last_batch", &Run::is_last_batch)
      .def_property_readonly("batch_indices", &Run::batch_indices)
      .def_property_readonly("device", [](const Run& run) { return from_device(run.device()); })
      .def_property_readonly("precision", [](const Run& run) { return run.precision().name(); })
      .def_property_readonly("python_precision",
                             [](const Run& run) { return from_precision(run.precision()); })
      .def_property("should_stop", &Run::stop_requested, &Run::request_stop)
      .def_property(
          "debug", [](Run& run) { return run.debug(); },
          [](Run& run, bool debug) { run.debug() = debug; })
      .def("batch_counts",
           [](const Run& run, std::string_view stage) { return run.batch_counts(to_stage(stage)); })
      .def("times",
           [](const Run& run, std::string_view name) -> Value {
             const Stage stage = to_stage(name);
             return List{from_moment(run.timers().start_time(stage)),
                         from_moment(run.timers().end_time(stage)),
                         run.timers().elapsed(stage).count()};
           })
      .def("estimated_stepping_batches", &Run::estimated_stepping_batches)
      .def("updates_per_epoch", &Run::updates_per_epoch)
      .def("set_optimizers", &set_optimizers)
      .def("backward",
           [](Run& run, py::handle loss, bool share) { run.backward(to_tensor(loss), share); })
      .def_property_readonly("ranks", [](const Run& run) { return run.ranks(); })
      .def_property_readonly("strategy_name", [](const Run& run) { return run.strategy().name(); })
      .def_property_readonly("sharder",
                             [](const Run& run) { return from_strategy(run.strategy()); })
      .def("broadcast_tensors",
           [](const Run& run, const py::list& objects) {
             std::vector<at::Tensor> tensors = to_tensors(objects);
             run.collectives().broadcast_tensors(tensors);
           })
      .def("barrier", [](const Run& run) { run.collectives().barrier(); })
      .def("may_communicate",
           [](const Run& run) {
             run.collectives().require_even_steps();
             return run.collectives().connected();
           })
      .def("step_optimizer", &step_optimizer)
      .def("clip_gradients",
           [](Run& run, py::handle optimizer, double value, const Value& algorithm) {
             run.clip_gradients(*to_optimizer(run, optimizer),
                                {value, from_value<ClipAlgorithm>(algorithm)});
           });
}

}  // namespace nt::python
