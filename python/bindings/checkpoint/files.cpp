#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "checkpoint/io.hpp"
#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/checkpoint/file_name.hpp"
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

std::optional<std::string> pickle_object(const Value& object) {
  const py::gil_scoped_acquire gil;
  return py::module_::import("nshtrainer.checkpoint._pickling")
      .attr("opcodes_of")(from_tree(object))
      .cast<std::optional<std::string>>();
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

// Text from the system may hold bytes that are not UTF-8.
Value with_valid_text(const Value& tree) {
  if (tree.is_string()) {
    const bool ascii =
        std::ranges::all_of(tree.as_string(), [](unsigned char c) { return c < 0x80; });
    return ascii ? tree : parse_json(format_json(tree));
  }
  if (tree.is_sequence()) {
    List items;
    for (const Value& item : tree.as_list()) items.push_back(with_valid_text(item));
    return items;
  }
  if (!tree.is_dict()) return tree;
  Dict items;
  for (const auto& [key, item] : tree.as_dict())
    items[with_valid_text(key)] = with_valid_text(item);
  return items;
}

Value capture_with_packages(const std::optional<fs::path>& run_folder,
                            const std::vector<fs::path>& search_path) {
  EnvironmentConfig environment = capture_environment(run_folder);
  environment.python_path = search_path;
  environment.python_packages = find_python_packages(search_path);
  return with_valid_text(to_value(environment));
}

}  // namespace

void bind_checkpoint(py::module_& module) {
  expose_schema(schema_of<CheckpointMetadata>());
  set_foreign_serializer(serialize_with_torch);
  set_object_pickler(pickle_object);

  const py::call_guard<py::gil_scoped_release> without_gil;
  py::module_ area = module.def_submodule("checkpoint");
  area.def("save", &save_and_wait);
  area.def("read_if_plain", &read_if_plain, without_gil);
  area.def("verify", &verify_checkpoint, without_gil);
  area.def("link", &link_checkpoint);
  area.def("remove", &remove_checkpoint);
  area.def("format_file_name", [](std::string_view pattern, const Value& values, bool label) {
    return format_file_name(pattern, values.as_dict(), label);
  });
  area.def("metadata_path", &metadata_path);
  area.def("read_metadata",
           [](const fs::path& path) { return to_value(CheckpointMetadata::from_file(path)); });
  area.def("metadata_of",
           [](const fs::path& path) { return to_value(CheckpointMetadata::from_ckpt_path(path)); });
  area.def("capture_environment", &capture_with_packages, without_gil);
}

}  // namespace nt::python
