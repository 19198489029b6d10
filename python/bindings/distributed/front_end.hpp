#pragma once

#include "common/convert.hpp"
#include "nshtrainer/distributed/front_end.hpp"

namespace nt::python {

/// A `FrontEnd` of `nshtrainer._adapters.ranks`.
std::shared_ptr<FrontEnd> adapt_front_end(py::handle front_end);

}  // namespace nt::python
