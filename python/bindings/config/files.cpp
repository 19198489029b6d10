#include "config/files.hpp"

#include <pybind11/stl.h>

#include "nshtrainer/config/command_line.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::python {

// Paths and arguments cross as bytes, since they need not be UTF-8.
void bind_config_files(py::module_& config) {
  config.attr("MAX_BYTES") = kMaxConfigBytes;
  config.attr("MAX_NESTING") = kMaxNesting;
  config.def("parse_json", &parse_json);
  config.def("format_json", &format_json);
  config.def("write_file",
             [](const std::string& path, std::string_view text) { write_file(path, text); });
  config.def("format_help", &format_help);
  config.def("read_command_line", [](const std::vector<std::string>& arguments, const Value& schema,
                                     const Value& defaults, const py::function& read_config) {
    const CommandLine request =
        read_command_line(arguments, schema, defaults, [&](const std::filesystem::path& path) {
          return to_tree(read_config(py::bytes(path.string())));
        });
    return py::make_tuple(request.tree, py::bytes(request.source), request.wants_help,
                          request.wants_config);
  });
}

}  // namespace nt::python
