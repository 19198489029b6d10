#pragma once

#include <memory>

#include "common/convert.hpp"
#include "nshtrainer/profilers/profiler.hpp"

namespace nt::python {

/// A Python profiler, ours or Lightning's; None gives null.
std::shared_ptr<Profiler> adapt_profiler(py::handle profiler);

/// The Python object behind a profiler, or None.
py::object from_profiler(const std::shared_ptr<Profiler>& profiler);

}  // namespace nt::python
