#include <algorithm>

#include "adapters/values.hpp"

namespace nt::python {
namespace {

bool is_scalar(py::handle object) {
  PyObject* raw = object.ptr();
  return PyUnicode_Check(raw) || PyBytes_Check(raw) || PyLong_Check(raw) || PyFloat_Check(raw);
}

bool is_list_or_tuple(py::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

template <class Predicate>
bool all_items(py::handle items, const Predicate& holds) {
  // NOLINTNEXTLINE(modernize-use-ranges): pybind11's iterator is not a C++20 one.
  return std::all_of(items.begin(), items.end(), holds);
}

// Most batches need nothing done, and this finds that out without running Python.
bool is_placed(py::handle batch, const Placement& placement) {
  if (is_tensor(batch)) {
    const at::Tensor& tensor = to_tensor(batch);
    return tensor.device() == placement.device && (!placement.channels_last || tensor.dim() != 4) &&
           (!tensor.is_floating_point() ||
            tensor.scalar_type() == placement.floating_type.value_or(tensor.scalar_type()));
  }
  if (PyDict_CheckExact(batch.ptr())) return is_placed(py::list(batch.attr("values")()), placement);
  if (!is_list_or_tuple(batch)) return batch.is_none() || is_scalar(batch);
  return all_items(batch, [&](py::handle item) { return is_placed(item, placement); });
}

void count_samples(py::handle batch, SampleCount& samples, int depth = 0) {
  constexpr int kDeepest = 8;  // Also ends the walk through objects that refer to each other.
  const auto count_each = [&](py::handle parts) {
    for (const py::handle part : parts) count_samples(part, samples, depth + 1);
  };
  if (depth > kDeepest || batch.is_none() || is_scalar(batch)) return;
  if (is_tensor(batch)) {
    samples.add(to_tensor(batch));
  } else if (is_list_or_tuple(batch)) {
    // Collating gives one string or number per sample, but one tensor per field.
    if (py::len(batch) > 0 && all_items(batch, is_scalar)) {
      samples.add(static_cast<int64_t>(py::len(batch)));
    } else {
      count_each(batch);
    }
  } else if (py::hasattr(batch, "num_graphs")) {
    samples.add(batch.attr("num_graphs").cast<int64_t>());
  } else if (py::hasattr(batch, "keys") && py::hasattr(batch, "values")) {
    count_each(batch.attr("values")());
  } else if (py::hasattr(batch, "__array__") && py::hasattr(batch, "shape")) {
    if (py::len(batch.attr("shape")) > 0) samples.add(static_cast<int64_t>(py::len(batch)));
  } else if (py::hasattr(batch, "__dataclass_fields__")) {
    for (const py::handle name : batch.attr("__dataclass_fields__")) {
      count_samples(py::getattr(batch, name, py::none()), samples, depth + 1);
    }
  } else if (py::hasattr(batch, "__dict__")) {
    count_each(batch.attr("__dict__").attr("values")());
  }
}

}  // namespace
}  // namespace nt::python

void nt::BatchTraits<nt::python::PyBatch>::place(python::PyBatch& batch,
                                                 const Placement& placement) {
  using namespace python;
  if (is_placed(batch.object, placement)) return;
  batch.object =
      py::module_::import("nshtrainer.utilities.batches")
          .attr("place_batch")(batch.object, from_device(placement.device),
                               from_dtype(placement.floating_type), placement.channels_last);
}

void nt::BatchTraits<nt::python::PyBatch>::count(const python::PyBatch& batch,
                                                 SampleCount& samples) {
  python::count_samples(batch.object, samples);
}
