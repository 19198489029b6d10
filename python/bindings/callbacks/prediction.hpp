#pragma once

#include "common/convert.hpp"

namespace nt::python {

/// Binds the prediction writers, and the splitting and listing of samples.
void bind_prediction(py::module_& module);

}  // namespace nt::python
