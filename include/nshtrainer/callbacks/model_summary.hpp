#pragma once

#include <string>

#include "nshtrainer/core/callback.hpp"

namespace nt {

class Model;

/// A table of a model's direct children and their parameters, with totals.
NT_API std::string summarize(const Model& model);

/// Prints the model's summary when a fit starts.
class NT_API ModelSummary final : public Callback {
 public:
  void on_fit_start(Run& run) override;
};

}  // namespace nt
