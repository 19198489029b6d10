#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "common/areas.hpp"
#include "nshtrainer/provenance/cluster.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/message_file.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt::python {
namespace {

// Looked up on each use, so that no Python object outlives the interpreter in a C++ global.
py::object output_function(const char* name) {
  return py::module_::import("nshtrainer._output").attr(name);
}

class PythonConsole final : public Console {
 public:
  void write(std::string_view text) override {
    const py::gil_scoped_acquire gil;
    output_function("write")(py::bytes(text));
  }

  std::optional<size_t> width() override {
    const py::gil_scoped_acquire gil;
    return output_function("width")().cast<std::optional<size_t>>();
  }
};

void report_to_python(Severity severity, std::string_view message) {
  const py::gil_scoped_acquire gil;
  output_function("report")(static_cast<int>(severity), py::bytes(message));
}

}  // namespace

void bind_support(py::module_& module) {
  translate_torch_errors();
  py::register_local_exception<ConfigError>(module, "ConfigError", PyExc_ValueError);
  py::register_local_exception<IoError>(module, "IoError", PyExc_OSError);
  // Lightning raises either of these for misuse, so scripts catch either.
  const py::tuple bases =
      py::make_tuple(py::handle(PyExc_ValueError), py::handle(PyExc_RuntimeError));
  py::register_local_exception<UsageError>(module, "MisconfigurationException", bases);

  set_console(std::make_shared<PythonConsole>());
  set_message_handler(report_to_python);
  module.def("write_to_message_files", [](int severity, const py::bytes& message) {
    write_to_message_files(static_cast<Severity>(severity), std::string_view(message));
  });
  module.def("clear_status", &clear_status);

  module.def("expand_slurm_hosts", &expand_slurm_hosts);
  module.def("sha256_of_file", &sha256_of_file, py::call_guard<py::gil_scoped_release>());
  module.def("user_path", &user_path);
  module.def("symlink_or_copy", &symlink_or_copy);
}

}  // namespace nt::python
