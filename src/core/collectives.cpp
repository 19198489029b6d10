#include "nshtrainer/core/collectives.hpp"

#include "nshtrainer/support/error.hpp"

namespace nt {

void Collectives::require_even_steps() const {
  if (!uneven_) return;
  throw UsageError(
      "the ranks have unequal numbers of batches to evaluate, so a collective inside a step would "
      "hang; move it to the epoch's end, or set pad_evaluation_shards, which repeats samples");
}

}  // namespace nt
