#pragma once

#include "common/convert.hpp"
#include "nshtrainer/core/batch.hpp"
#include "nshtrainer/core/log_options.hpp"

namespace nt::python {

/// A batch that Python made, kept as it is.
struct PyBatch {
  py::object object;
};

/// The `torch.device` for a device.
py::object from_device(c10::Device device);

/// The `torch.dtype` for a type, or None.
py::object from_dtype(std::optional<c10::ScalarType> type);

/// The tensors in an iterable of them.
std::vector<at::Tensor> to_tensors(py::handle objects);

/// What `training_step` returned: a loss, a dict with one, or None.
StepOutput to_training_output(py::handle returned);

/// A step's output as the batch-end hooks of the stage receive it.
py::object from_output(const StepOutput& output, bool training);

/// A Python metric that has `compute` and `reset`, as torchmetrics objects do.
std::shared_ptr<StatefulMetric> adapt_metric(py::handle metric);

/// A dict of numbers and one-element tensors.
Numbers to_numbers(py::handle mapping);

/// The Python exception for an error that is on its way out of an entry point.
py::object from_exception(const std::exception_ptr& error);

/// The hook of that name in a dict of those that Python overrides, or a null object.
py::object find_hook(const py::dict& hooks, const char* name);

}  // namespace nt::python

template <>
struct nt::BatchTraits<nt::python::PyBatch> {
  static void place(python::PyBatch& batch, const Placement& placement);
  static void count(const python::PyBatch& batch, SampleCount& samples);
};
