#pragma once

#include <string>

#include "nshtrainer/core/callback.hpp"

namespace nt {

class Model;

/// A table of `max_depth` levels of a model's layers (-1 for all), with its parameters' totals.
NT_API std::string summarize(const Model& model, int64_t max_depth = 1);

/// Prints the model's summary when a fit starts.
class NT_API ModelSummary final : public Callback {
 public:
  /// Shows this many levels of layers: -1 for all, and 0 for no summary.
  explicit ModelSummary(int64_t max_depth = 1);

  void on_fit_start(Run& run) override;

 private:
  int64_t max_depth_;
};

}  // namespace nt
