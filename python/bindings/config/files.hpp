#pragma once

#include "common/convert.hpp"

namespace nt::python {

/// Binds the functions that read and write config files and command lines.
void bind_config_files(py::module_& config);

}  // namespace nt::python
