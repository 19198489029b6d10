#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// Where the fit loop stands, and so what a resumed run has left to do.
enum class Phase {
  between_epochs,
  between_batches,
  in_batch,         ///< A batch is being trained on, and is not yet counted.
  batch_trained,    ///< Its logging and any validation are still to come.
  batch_validated,  ///< Only plateau schedulers are still to see it.
  epoch_ending,     ///< The epoch-end hooks have begun.
};

/// The phases' names.
constexpr std::array<const char*, 6> enum_names(Phase) {
  return {"between_epochs", "between_batches", "in_batch",
          "batch_trained",  "batch_validated", "epoch_ending"};
}

/// Every counter of a run. Each counts what has finished.
struct NT_API Progress {
  int64_t epochs = 0;
  int64_t batches = 0;
  int64_t total_batches = 0;
  int64_t updates = 0;
  int64_t global_step = 0;
  int64_t skipped_steps = 0;
  std::vector<int64_t> validation_batches;
  std::vector<int64_t> test_batches;
  Phase phase = Phase::between_epochs;
  bool cut_short = false;

  static void describe(Fields<Progress>& f);
};

}  // namespace nt
