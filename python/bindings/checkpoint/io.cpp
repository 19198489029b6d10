#include "checkpoint/io.hpp"

#include <pybind11/stl/filesystem.h>

#include <algorithm>

#include "nshtrainer/support/error.hpp"

namespace nt::python {
namespace {

namespace fs = std::filesystem;

bool is_hyperparameter(std::string_view place) {
  return place.starts_with(R"(state["hyper_parameters"])") ||
         place.starts_with(R"(state["datamodule_hyper_parameters"])");
}

// Writes natively, but loads through Python, which can rebuild more types.
class NativeWriter : public CheckpointIO {
 public:
  NativeWriter(py::object plugin, py::dict load_options)
      : plugin_(std::move(plugin)), load_options_(std::move(load_options)) {}
  NativeWriter(const NativeWriter&) = delete;
  NativeWriter& operator=(const NativeWriter&) = delete;
  ~NativeWriter() override {
    const PyGILState_STATE gil = PyGILState_Ensure();
    Py_XDECREF(plugin_.release().ptr());
    Py_XDECREF(load_options_.release().ptr());
    PyGILState_Release(gil);
  }

  LoadedState load(const fs::path& path) override {
    const py::gil_scoped_acquire gil;
    try {
      return {to_tree(plugin_.attr("load_checkpoint")(path, **load_options_))};
    } catch (const py::error_already_set& error) {
      if (error.matches(PyExc_OSError)) throw IoError(py::str(error.value()));
      if (!error.matches(py::module_::import("pickle").attr("UnpicklingError"))) throw;
      // Resuming has no need of the hyperparameters, which is where most unsafe objects are.
      LoadedState loaded = read_torch_file(path);
      if (!std::ranges::all_of(loaded.skipped, is_hyperparameter)) throw;
      return {std::move(loaded.state)};
    }
  }

  // The native reader checks each record before `torch.load` sees any.
  bool survives_damage() const override { return true; }

 protected:
  py::object plugin_;

 private:
  py::dict load_options_;
};

class UsersPlugin final : public NativeWriter {
 public:
  using NativeWriter::NativeWriter;

  bool save(const Value& state, const fs::path& path) override {
    const py::gil_scoped_acquire gil;
    plugin_.attr("save_checkpoint")(from_tree(state), path);
    return true;
  }

  bool survives_damage() const override { return false; }

  void remove(const fs::path& path) override {
    const py::gil_scoped_acquire gil;
    plugin_.attr("remove_checkpoint")(path);
  }
};

}  // namespace

std::shared_ptr<CheckpointIO> to_checkpoint_io(py::handle plugin, const py::dict& load_options) {
  const py::module_ io = py::module_::import("nshtrainer.checkpoint.io");
  const auto held = py::reinterpret_borrow<py::object>(plugin);
  const py::handle type = py::type::handle_of(held);
  if (type.is(io.attr("AsyncCheckpointIO"))) {
    return std::make_shared<BackgroundCheckpointIO>(
        std::make_shared<NativeWriter>(held, load_options));
  }
  if (type.is(io.attr("TorchCheckpointIO")))
    return std::make_shared<NativeWriter>(held, load_options);
  return std::make_shared<UsersPlugin>(held, load_options);
}

}  // namespace nt::python
