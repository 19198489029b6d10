#pragma once

#include "common/convert.hpp"
#include "nshtrainer/core/generators.hpp"
#include "nshtrainer/core/run.hpp"

// Each `hooks` is a dict of the functions that Python supplies, by name.
namespace nt::python {

/// A Python callback, which may wrap a native one in its `_native`.
std::shared_ptr<Callback> adapt_callback(py::handle callback, const py::dict& hooks = {});

/// The Python object behind a callback, or else a new one that wraps it.
py::object from_callback(const std::shared_ptr<Callback>& callback);

/// A Python logger, which may wrap a native one in its `_native`.
std::shared_ptr<Logger> adapt_logger(py::handle logger);

/// The same, for an entry point: after the hyperparameters, it is offered the module's graph.
std::shared_ptr<Logger> lend_logger(py::handle logger, py::handle module);

/// The Python object behind a logger, or else a new one that wraps it.
py::object from_logger(const std::shared_ptr<Logger>& logger);

/// A Python plugin, or a native one that a config built.
std::shared_ptr<Plugin> adapt_plugin(py::handle plugin);

/// The Python object behind a precision plugin, or None for a native one.
py::object from_precision(const Precision& precision);

/// A `LightningModule`.
std::shared_ptr<Model> adapt_model(const py::dict& hooks);

/// A `LightningDataModule`.
std::shared_ptr<DataModule> adapt_datamodule(const py::dict& hooks);

/// A list of `LoaderAdapter` objects.
Loaders adapt_loaders(py::handle adapters);

/// Torch's generators, with Python's and NumPy's.
std::shared_ptr<Generators> python_generators();

/// The native component that a Python one wraps, or null.
template <class T>
std::shared_ptr<T> native_of(py::handle component) {
  const py::object native = py::getattr(component, "_native", py::none());
  return py::isinstance<T>(native) ? native.cast<std::shared_ptr<T>>() : nullptr;
}

}  // namespace nt::python
