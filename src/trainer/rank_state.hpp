#pragma once

#include "nshtrainer/core/collectives.hpp"

namespace nt {

/// This rank's state of the fit loop, with the parts that differ on each of the others. All ranks
/// must call it. After a failure it can no longer reach them, and gives the state as it is.
Value gather_loop_state(Collectives& peers, Value own);

/// The state that this rank resumes from, out of what `gather_loop_state` gave on rank 0.
Value own_loop_state(const Ranks& ranks, Value gathered);

}  // namespace nt
