#pragma once

#include "nshtrainer/config/registry.hpp"

namespace nt::python {

/// Lets Python declare a class from this table, and from those nested in it.
void expose_schema(const Schema& schema);

/// Exposes the table of every class in the registry.
void expose_registry(const Registry& registry);

}  // namespace nt::python
