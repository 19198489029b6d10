#pragma once

#include "common/convert.hpp"

namespace nt::python {

/// Binds what lets a callback that a config has built be pickled.
void bind_copying(py::module_& module);

}  // namespace nt::python
