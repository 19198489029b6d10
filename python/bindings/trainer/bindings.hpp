#pragma once

#include "common/convert.hpp"
#include "nshtrainer/trainer/config.hpp"

namespace nt::python {

/// The config for a tree from Python, in which Python's own config classes get adapters.
TrainerConfig to_trainer_config(const Value& tree);

/// Binds the trainer's config tables and their factories.
void bind_trainer_configs(py::module_& module);

/// Binds `Run`: what hooks read, and the actions that they take.
void bind_run(py::module_& module);

/// Binds `MetricLog`.
void bind_metric_log(py::module_& module);

/// Binds the native callbacks, so that Python classes can wrap them.
void bind_components(py::module_& module);

/// Binds the checkpoint callbacks, whose files Python asks about.
void bind_checkpoint_callbacks(py::module_& module);

}  // namespace nt::python
