#pragma once

#include "common/convert.hpp"
#include "nshtrainer/core/cluster.hpp"

namespace nt::python {

/// The native environment for a `nshtrainer.plugins.environments.ClusterEnvironment`.
std::shared_ptr<ClusterEnvironment> to_cluster(py::handle environment);

}  // namespace nt::python
