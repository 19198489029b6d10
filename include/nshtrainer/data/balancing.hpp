#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Splits samples into `parts` of like total size: largest first, each joins the lightest part, and
/// none stays empty while samples remain. Gives each part's positions in `sizes`, in order.
NT_API std::vector<std::vector<int64_t>> balance(std::span<const double> sizes, int64_t parts);

}  // namespace nt
