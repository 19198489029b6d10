#pragma once

#include "common/convert.hpp"
#include "nshtrainer/optim/update_rule.hpp"

namespace nt::python {

/// Steps a stock `torch.optim` object with a native rule, on the object's own groups and state.
class StockStep {
 public:
  explicit StockStep(py::handle optimizer);

  /// Whether the object is stock now: of a known class, with no hooks and no foreign wrapper.
  bool applies() const;
  /// Takes the step. Returns false, having changed nothing, if an option or tensor is unusual.
  bool try_step() const;

 private:
  py::handle optimizer_;
  UpdateRule rule_ = nullptr;
  py::object hook_tables_;
};

}  // namespace nt::python
