#pragma once

#include <pybind11/pybind11.h>

#include "nshtrainer/config/value.hpp"

namespace at {
class Tensor;
}

namespace nt::python {

namespace py = pybind11;

/// Whether the object is a `torch.Tensor`, or of a subclass.
bool is_tensor(py::handle object);

/// Whether the object is exactly a `torch.Tensor` or a `Parameter`, with no overridden operations.
bool is_plain_tensor(py::handle object);

/// The tensor inside a `torch.Tensor`; throws a TypeError for anything else.
const at::Tensor& to_tensor(py::handle object);

/// The `torch.Tensor` for a tensor, or None if it is undefined.
py::object from_tensor(const at::Tensor& tensor);

/// A Python object as a tree. Anything but plain data and tensors becomes a `py::object` leaf,
/// which must be copied and destroyed with the GIL held.
Value to_tree(py::handle object);

/// A tree as Python objects; a leaf that Python cannot hold becomes None.
py::object from_tree(const Value& tree);

/// The name of an object's class.
std::string type_name(py::handle object);

/// Lets torch's own exceptions reach Python with their types.
void translate_torch_errors();

}  // namespace nt::python

namespace pybind11::detail {

/// Lets bound functions take and return trees.
template <>
struct type_caster<nt::Value> {
  PYBIND11_TYPE_CASTER(nt::Value, const_name("object"));

  bool load(handle source, bool) {
    value = nt::python::to_tree(source);
    return true;
  }

  static handle cast(const nt::Value& tree, return_value_policy, handle) {
    return nt::python::from_tree(tree).release();
  }
};

}  // namespace pybind11::detail
