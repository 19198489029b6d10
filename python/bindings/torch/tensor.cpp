// The only file that includes torch's Python headers, which are slow to compile.
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>

#include "common/convert.hpp"

namespace nt::python {

bool is_tensor(py::handle object) { return THPVariable_Check(object.ptr()); }

bool is_plain_tensor(py::handle object) { return THPVariable_CheckExact(object.ptr()); }

const at::Tensor& to_tensor(py::handle object) {
  if (!is_tensor(object)) throw py::type_error("expected a tensor, got " + type_name(object));
  return THPVariable_Unpack(object.ptr());
}

py::object from_tensor(const at::Tensor& tensor) {
  PyObject* wrapped = THPVariable_Wrap(tensor);
  if (wrapped == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(wrapped);
}

void translate_torch_errors() {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature.
  py::register_local_exception_translator([](std::exception_ptr error) {
    try {
      std::rethrow_exception(error);
    } catch (python_error& raised_in_backward) {
      raised_in_backward.restore();
    } catch (const c10::Error&) {
      torch::translate_exception_to_python(error);
    }
  });
}

}  // namespace nt::python
