#pragma once

#include "nshtrainer/config/schema.hpp"

namespace nt {

/// Returns the tree with its defaults filled in and its values in their canonical forms, or throws
/// a ConfigError that lists every problem with its path. `source` names the tree in that error.
NT_API Value validate(const Type& type, const Value& tree, std::string_view source);

/// Whether a value has exactly this type's form, with no conversion.
NT_API bool has_form(const Type& type, const Value& value);

/// A valid tree without its secret fields.
NT_API Value without_secrets(const Type& type, const Value& tree);

}  // namespace nt
