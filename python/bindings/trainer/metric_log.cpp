#include <ATen/ops/scalar_tensor.h>
#include <c10/core/DefaultDtype.h>
#include <pybind11/stl.h>

#include "adapters/values.hpp"
#include "nshtrainer/core/metric_log.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

using Flag = std::optional<bool>;

// It is a name, or a function of that name such as `torch.mean` or `max`.
std::optional<Reduction> to_reduction(py::handle reduce_fx) {
  if (reduce_fx.is_none()) return std::nullopt;
  const std::string name = py::str(py::getattr(reduce_fx, "__name__", reduce_fx).attr("lower")());
  return from_value<Reduction>(name == "avg" ? "mean" : name, "reduce_fx");
}

LogOptions to_options(Flag prog_bar, Flag logger, Flag on_step, Flag on_epoch, py::handle reduce_fx,
                      Flag sync_dist, Flag add_dataloader_idx, std::optional<double> batch_size,
                      Flag rank_zero_only) {
  return {
      prog_bar,           logger,     on_step,       on_epoch, to_reduction(reduce_fx), sync_dist,
      add_dataloader_idx, batch_size, rank_zero_only};
}

// Under 64-true the default is float64 only inside a step, so it cannot be looked up later.
MetricValue in_default_type(double number) {
  if (c10::get_default_dtype_as_scalartype() != at::kDouble) return number;
  return at::scalar_tensor(number, at::kDouble);
}

void log_object(MetricLog& log, std::string_view name, py::handle value,
                const LogOptions& options) {
  if (is_tensor(value)) {
    log.log(name, to_tensor(value), options);
  } else if (py::hasattr(value, "compute") && py::hasattr(value, "reset")) {
    log.log(name, adapt_metric(value), options);
  } else if (py::hasattr(value, "__float__") && !py::isinstance<py::str>(value)) {
    log.log(name, in_default_type(py::float_(py::reinterpret_borrow<py::object>(value))), options);
  } else {
    throw UsageError(concat("cannot log ", in_quotes(name), ": it is a ", type_name(value),
                            ", not a number, tensor or metric; for a dict, use log_dict"));
  }
}

MetricMap& metric_map(MetricLog& log, std::string_view which) {
  if (which == "callback") return log.callback_metrics();
  return which == "logged" ? log.logged_metrics() : log.progress_bar_metrics();
}

}  // namespace

void bind_metric_log(py::module_& module) {
  py::class_<LogOptions>(module, "LogOptions").def(py::init(&to_options));
  py::class_<MetricLog>(module, "MetricLog")
      .def("log", &log_object)
      .def("push_context",
           [](MetricLog& log, std::string prefix, Flag disabled, const LogOptions& options) {
             log.push_context({std::move(prefix), disabled, options});
           })
      .def("pop_context", &MetricLog::pop_context)
      .def("enabled", &MetricLog::enabled)
      .def("tensors",
           [](MetricLog& log, std::string_view which) {
             py::dict tensors;
             for (const auto& [name, value] : metric_map(log, which)) {
               tensors[name.c_str()] = from_tensor(value.tensor());
             }
             return tensors;
           })
      .def("set", [](MetricLog& log, std::string_view which, const std::string& name,
                     const py::object& value) {
        MetricMap& metrics = metric_map(log, which);
        if (value.is_none()) {
          metrics.erase(name);
        } else {
          metrics[name] =
              is_tensor(value) ? MetricValue(to_tensor(value)) : double{py::float_(value)};
        }
      });
}

}  // namespace nt::python
