#pragma once

#include <c10/core/ScalarType.h>

#include <string>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// A tensor's element type, by the name that it has in `torch`.
struct NT_API DTypeConfig {
  std::string name;

  /// The type; throws a ConfigError for an unknown name.
  c10::ScalarType torch_dtype() const;

  static void describe(Fields<DTypeConfig>& f);
};

}  // namespace nt
