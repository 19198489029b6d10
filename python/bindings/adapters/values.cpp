#include "adapters/values.hpp"

#include <c10/core/ScalarType.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::python {
namespace {

py::object metric_helper(const char* name) {
  return py::module_::import("nshtrainer._adapters.metrics").attr(name);
}

class PyMetric final : public StatefulMetric {
 public:
  explicit PyMetric(py::handle metric) : metric_(py::reinterpret_borrow<py::object>(metric)) {}

  std::optional<MetricValue> latest() const override {
    const py::object value = py::getattr(metric_, "_forward_cache", py::none());
    return value.is_none() ? std::nullopt : std::optional(scalar(value));
  }
  void combine(Collectives&) override {}  // Its `compute` does that, through torch.distributed.
  MetricValue compute() override { return scalar(metric_.attr("compute")()); }
  void reset() override { metric_.attr("reset")(); }
  const void* identity() const override { return metric_.ptr(); }
  Value state_dict() const override { return to_tree(metric_helper("gathered_state")(metric_)); }
  void load_state_dict(const Value& state) override {
    metric_helper("restore_state")(metric_, state);
  }

 private:
  MetricValue scalar(py::handle value) const {
    if (is_tensor(value) && to_tensor(value).numel() == 1) return to_tensor(value);
    throw UsageError(concat("the logged ", type_name(metric_), " computes more than one number; ",
                            "call its compute() yourself, and log each part"));
  }

  py::object metric_;
};

}  // namespace

py::object from_device(c10::Device device) {
  return py::module_::import("torch").attr("device")(device.str());
}

py::object from_dtype(std::optional<c10::ScalarType> type) {
  if (!type) return py::none();
  return py::module_::import("torch").attr(std::string(c10::getDtypeNames(*type).first).c_str());
}

std::vector<at::Tensor> to_tensors(py::handle objects) {
  std::vector<at::Tensor> tensors;
  for (const py::handle object : objects) tensors.push_back(to_tensor(object));
  return tensors;
}

StepOutput to_training_output(py::handle returned) {
  if (returned.is_none()) return {};
  if (is_tensor(returned)) return to_tensor(returned);
  if (!PyDict_Check(returned.ptr()) && !py::hasattr(returned, "keys")) {
    throw UsageError(concat("training_step returned a ", type_name(returned),
                            "; return the loss, a dict with the key \"loss\", or None"));
  }
  StepOutput output;
  output.data = Value::object(py::reinterpret_borrow<py::object>(returned));
  const py::object loss = returned.attr("get")("loss");
  if (!loss.is_none()) output.loss = to_tensor(loss);
  output.loss_weight = py::float_(returned.attr("get")("loss_weight", 1));
  return output;
}

py::object from_output(const StepOutput& output, bool training) {
  if (!training) return from_tree(output.data);
  py::dict outputs;
  if (const auto* returned = output.data.get_if<py::object>()) {
    for (const py::handle key : returned->attr("keys")()) {
      const py::object value = (*returned)[key];
      outputs[key] = is_tensor(value) ? value.attr("detach")() : value;
    }
  }
  if (output.loss.defined()) outputs["loss"] = from_tensor(output.loss);
  return outputs;
}

std::shared_ptr<StatefulMetric> adapt_metric(py::handle metric) {
  return std::make_shared<PyMetric>(metric);
}

Numbers to_numbers(py::handle mapping) {
  Numbers numbers;
  for (const py::handle name : mapping) {
    const py::object value = mapping[name];
    numbers[py::str(name)] =
        is_tensor(value) ? to_tensor(value).item<double>() : double{py::float_(value)};
  }
  return numbers;
}

// Throwing it through a bound function applies every registered translation.
py::object from_exception(const std::exception_ptr& error) {
  try {
    try {
      std::rethrow_exception(error);
    } catch (const py::error_already_set&) {
      throw;  // It can be given back to Python only once, and that is for the entry point.
    } catch (...) {
      return py::cpp_function([&] { std::rethrow_exception(error); })();
    }
  } catch (const py::error_already_set& raised) {
    if (raised.trace()) PyException_SetTraceback(raised.value().ptr(), raised.trace().ptr());
    return raised.value();
  }
}

py::object find_hook(const py::dict& hooks, const char* name) {
  return hooks.contains(name) ? py::object(hooks[name]) : py::object();
}

}  // namespace nt::python
