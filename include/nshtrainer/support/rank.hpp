#pragma once

#include <cstdint>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// This process's rank; 0 until a trainer has found otherwise.
NT_API int64_t process_rank();

/// Sets it. Only rank 0 prints tables, progress and notes; the others' warnings name their rank.
NT_API void set_process_rank(int64_t rank);

}  // namespace nt
