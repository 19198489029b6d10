#pragma once

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// The JSON Schema (draft 2020-12) of a table, with the classes that are registered by now.
NT_API Value json_schema(const Schema& schema);

/// The JSON Schema of config `T`; `format_json` turns it into text.
template <Config T>
Value json_schema() {
  return json_schema(schema_of<T>());
}

}  // namespace nt
