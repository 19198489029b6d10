#pragma once

#include <string>
#include <vector>

#include "config/schema_cursor.hpp"

namespace nt {

/// The tree that `key.path=value` arguments spell out. A list's index is an integer key in it.
Value read_overrides(const std::vector<std::string>& overrides, const SchemaCursor& top);

/// Lays `layer` over `base`: mappings merge, unless their tags differ, and all else is replaced.
void lay_over(Value& base, const Value& layer, const SchemaCursor& top);

}  // namespace nt
