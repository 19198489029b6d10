#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "checkpoint/io.hpp"
#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/checkpoint/store.hpp"
#include "nshtrainer/config/json.hpp"

namespace nt::python {
namespace {

namespace fs = std::filesystem;

void serialize_with_torch(const Value& state, const ByteSink& sink) {
  const py::gil_scoped_acquire gil;
  const py::cpp_function write([&](const py::buffer& bytes) {
    const py::buffer_info view = bytes.request();
    sink({static_cast<const char*>(view.ptr), static_cast<size_t>(view.size * view.itemsize)});
  });
  py::module_::import("nshtrainer.checkpoint._pickling").attr("serialize")(from_tree(state), write);
}

void save_and_wait(const Value& state, const fs::path& path, const Value& metadata,
                   py::handle plugin) {
  CheckpointStore store(to_checkpoint_io(plugin));
  store.save(state, {{path}}, from_value<std::optional<CheckpointMetadata>>(metadata));
  const py::gil_scoped_release released;
  store.wait();
}

// Nothing, if the file holds what only torch.load can rebuild.
std::optional<Value> read_if_plain(const fs::path& path) {
  LoadedState loaded = read_torch_file(path);
  if (loaded.simplified) return std::nullopt;
  return std::move(loaded.state);
}

Value capture_with_packages(const std::optional<fs::path>& run_folder,
                            const std::vector<fs::path>& search_path) {
  EnvironmentConfig environment = capture_environment(run_folder);
  environment.python_path = search_path;
  environment.python_packages = find_python_packages(search_path);
  // Through JSON, which replaces any bytes that are not UTF-8.
  return parse_json(format_json(to_value(environment), -1));
}

}  // namespace

void bind_checkpoint(py::module_& module) {
  expose_schema(schema_of<CheckpointMetadata>());
  set_foreign_serializer(serialize_with_torch);

  const py::call_guard<py::gil_scoped_release> without_gil;
  py::module_ area = module.def_submodule("checkpoint");
  area.def("save", &save_and_wait);
  area.def("read_if_plain", &read_if_plain, without_gil);
  area.def("verify", &verify_checkpoint, without_gil);
  area.def("link", &link_checkpoint);
  area.def("remove", &remove_checkpoint);
  area.def("metadata_path", &metadata_path);
  area.def("read_metadata",
           [](const fs::path& path) { return to_value(CheckpointMetadata::from_file(path)); });
  area.def("metadata_of",
           [](const fs::path& path) { return to_value(CheckpointMetadata::from_ckpt_path(path)); });
  area.def("capture_environment", &capture_with_packages, without_gil);
}

}  // namespace nt::python
