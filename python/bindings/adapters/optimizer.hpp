#pragma once

#include "common/convert.hpp"
#include "nshtrainer/core/run.hpp"

namespace nt::python {

/// Makes the run use these Python optimizers and `LRSchedulerConfig` records.
void set_optimizers(Run& run, py::handle optimizers, py::handle scheduler_configs);

/// The run's adapter for a Python optimizer, or a new one if it is not among the run's.
std::shared_ptr<Optimizer> to_optimizer(Run& run, py::handle optimizer);

/// The Python object behind an optimizer.
py::object from_optimizer(const Optimizer& optimizer);

/// The Python object behind a scheduler.
py::object from_scheduler(const Scheduler& scheduler);

/// A closure as a Python function, which stops working when this object is destroyed.
class PyClosure {
 public:
  explicit PyClosure(const Closure& closure);
  PyClosure(const PyClosure&) = delete;
  PyClosure& operator=(const PyClosure&) = delete;
  ~PyClosure() { *target_ = nullptr; }

  const py::object& function() const { return function_; }

 private:
  std::shared_ptr<const Closure*> target_;
  py::object function_;
};

}  // namespace nt::python
