#pragma once

#include "common/convert.hpp"

namespace nt::python {

/// Binds the exceptions, and routes messages and console output through Python.
void bind_support(py::module_& module);

/// Binds the config tables, and the functions that read and write config files.
void bind_config(py::module_& module);

/// Binds checkpoint files and the capture of the environment.
void bind_checkpoint(py::module_& module);

/// Binds the native loggers.
void bind_loggers(py::module_& module);

/// Binds the profilers' tables, timers and reports.
void bind_profilers(py::module_& module);

/// Binds the tables and layout of the nn blocks.
void bind_nn(py::module_& module);

/// Binds the native optimizers.
void bind_optimizers(py::module_& module);

/// Binds the learning rate curves and the native schedulers.
void bind_schedulers(py::module_& module);

/// Binds the trainer, its configs and its components.
void bind_trainer(py::module_& module);

/// Binds strategies, and what Python needs to start ranks and share out data.
void bind_distributed(py::module_& module);

/// Binds what the Python classes of the built-in callbacks need.
void bind_callbacks(py::module_& module);

/// Binds the cluster environments.
void bind_cluster(py::module_& module);

}  // namespace nt::python
