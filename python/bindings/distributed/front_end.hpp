#pragma once

#include "common/convert.hpp"
#include "nshtrainer/distributed/front_end.hpp"

namespace nt::python {

/// A `FrontEnd` of `nshtrainer._adapters.ranks`.
std::shared_ptr<FrontEnd> adapt_front_end(py::handle front_end);

/// A native strategy that a config built, or one that drives a Python `Sharder`.
std::shared_ptr<Strategy> adapt_strategy(py::handle strategy);

/// The `Sharder` behind a strategy, or None for a native one.
py::object from_strategy(const Strategy& strategy);

}  // namespace nt::python
