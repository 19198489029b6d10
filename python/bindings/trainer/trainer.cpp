#include "nshtrainer/trainer/trainer.hpp"

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <csignal>

#include "adapters/components.hpp"
#include "adapters/values.hpp"
#include "checkpoint/io.hpp"
#include "common/areas.hpp"
#include "distributed/front_end.hpp"
#include "loggers/profilers.hpp"
#include "nshtrainer/core/gradients.hpp"
#include "nshtrainer/data/gather_loader.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/trainer/assembly.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

template <class Component, class Adapt>
auto adapt_all(py::handle objects, const Adapt& adapt) {
  std::vector<std::shared_ptr<Component>> adapted;
  for (const py::handle object : objects) adapted.push_back(adapt(object));
  return adapted;
}

Callbacks adapt_unbound_callbacks(py::handle callbacks) {
  return adapt_all<Callback>(callbacks,
                             [](py::handle callback) { return adapt_callback(callback); });
}

template <class Components, class Unwrap>
py::list unwrap_all(const Components& components, const Unwrap& unwrap) {
  py::list objects;
  for (const auto& component : components) objects.append(unwrap(component));
  return objects;
}

// Python's collector cannot see what C++ holds, so the Python trainer owns the callbacks, loggers
// and optimizers, and lends them to this one for the length of an entry point.
class PyTrainer final : public Trainer {
 public:
  PyTrainer(const Value& config, py::handle callbacks, py::handle loggers, py::handle plugins,
            py::handle io, const py::dict& load_options, py::handle front_end)
      : Trainer(to_trainer_config(config),
                {adapt_unbound_callbacks(callbacks), adapt_all<Logger>(loggers, adapt_logger),
                 adapt_all<Plugin>(plugins, adapt_plugin), nullptr, python_generators(),
                 to_checkpoint_io(io, load_options), adapt_front_end(front_end)}) {}

  py::tuple take_components() {
    return py::make_tuple(unwrap_all(std::exchange(callbacks(), {}), from_callback),
                          unwrap_all(std::exchange(loggers(), {}), from_logger));
  }

  py::object take_profiler() { return from_profiler(std::exchange(profiler(), {})); }

  void lend(const py::dict& parts) {
    callbacks() = adapt_all<Callback>(parts["callbacks"], [](py::handle pair) {
      return adapt_callback(pair[py::int_(0)], pair[py::int_(1)]);
    });
    loggers() = adapt_all<Logger>(
        parts["loggers"], [&](py::handle logger) { return lend_logger(logger, parts["module"]); });
    profiler() = adapt_profiler(parts["profiler"]);
    recorded_config_ = to_tree(parts["config"]);
    model_ = adapt_model(parts["model"]);
    if (!parts["datamodule"].is_none()) data_ = adapt_datamodule(parts["datamodule"]);
    datamodule_ = data_.get();
    state_.model = model_->weak();
  }

  void give_back() {
    callbacks().clear();
    loggers().clear();
    profiler().reset();
    state_.optimizers = {};
    model_.reset();
    data_.reset();
    datamodule_ = nullptr;
  }

  py::object run_entry(const Value& entry, py::handle loaders, py::handle validation,
                       std::optional<std::string> ckpt_path, bool verbose, bool keep_predictions) {
    Data data(adapt_loaders(loaders));
    data.validation = adapt_loaders(validation);
    data.datamodule = data_.get();
    const auto which = from_value<Entry>(entry);
    const EntryResult result =
        run(which, *model_, std::move(data), {std::move(ckpt_path), verbose, keep_predictions});
    return which == Entry::predict ? py::cast(result.predictions) : py::cast(result.metrics);
  }

 private:
  Value recorded_config() const override { return recorded_config_; }

  EnvironmentConfig describe_environment() const override {
    return from_value<EnvironmentConfig>(recorded_config_.at("environment"));
  }

  Value recorded_config_;
  std::shared_ptr<Model> model_;
  std::shared_ptr<DataModule> data_;
};

// Anything else that a sampler gives, such as a list or a mask, picks more or less than a row.
bool is_row_number(py::handle index) {
  if (PyLong_CheckExact(index.ptr())) return true;
  if (!is_tensor(index)) {
    return PyIndex_Check(index.ptr()) != 0 && !PyBool_Check(index.ptr()) &&
           !py::hasattr(index, "__len__");
  }
  const at::Tensor& tensor = to_tensor(index);
  return tensor.dim() == 0 &&
         (tensor.scalar_type() == at::kLong || tensor.scalar_type() == at::kInt);
}

py::object gather(py::handle tensors, const py::list& rows, int64_t length) {
  std::vector<int64_t> indices;
  indices.reserve(rows.size());
  for (const py::handle row : rows) {
    if (!is_row_number(row)) return py::none();
    const int64_t index = PyNumber_AsSsize_t(row.ptr(), PyExc_IndexError);
    if (index == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
    indices.push_back(index < 0 ? index + length : index);
  }
  return unwrap_all(gather_rows(to_tensors(tensors), indices), from_tensor);
}

void translate_interrupt(std::exception_ptr error) {
  try {
    std::rethrow_exception(std::move(error));
  } catch (const Interrupted& interrupted) {
    if (interrupted.signal() == SIGINT) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    } else {
      PyErr_SetObject(PyExc_SystemExit, py::int_(128 + interrupted.signal()).ptr());
    }
  }
}

}  // namespace

void bind_trainer(py::module_& module) {
  bind_trainer_configs(module);
  bind_metric_log(module);
  bind_run(module);
  bind_components(module);
  bind_checkpoint_callbacks(module);
  py::register_local_exception_translator(translate_interrupt);
  py::class_<PyTrainer, Run>(module, "Trainer")
      .def(py::init<const Value&, py::handle, py::handle, py::handle, py::handle, const py::dict&,
                    py::handle>())
      .def_property_readonly("has_temporary_ranks", &Trainer::has_temporary_ranks)
      .def_property_readonly("sync_batchnorm",
                             [](const PyTrainer& self) { return self.config().sync_batchnorm; })
      .def_property_readonly("default_root_dir", &Trainer::default_root_dir)
      .def_property_readonly("ckpt_path", &Trainer::ckpt_path)
      .def("save_checkpoint", &Trainer::save_checkpoint)
      .def("remove_checkpoint", &Trainer::remove_checkpoint)
      .def("take_components", &PyTrainer::take_components)
      .def("take_profiler", &PyTrainer::take_profiler)
      .def("lend", &PyTrainer::lend)
      .def("give_back", &PyTrainer::give_back)
      .def("run", &PyTrainer::run_entry);
  module.def("merge_callbacks", [](py::handle existing, py::handle added) {
    return unwrap_all(
        merge_callbacks(adapt_unbound_callbacks(existing), adapt_unbound_callbacks(added)),
        from_callback);
  });
  module.def("gather", &gather);
  module.def("norms_of", [](py::handle tensors, double p) {
    return from_tensor(norms_of(to_tensors(tensors), p));
  });
}

}  // namespace nt::python
