#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/values.hpp"
#include "common/areas.hpp"
#include "nshtrainer/loggers/csv.hpp"
#include "nshtrainer/loggers/tensorboard.hpp"

namespace nt::python {
namespace {

// A copy goes on with the same files, so they are brought up to date first.
template <class T, class Setting>
py::tuple reduce_logger(T& logger, Setting setting) {
  logger.save();
  return py::make_tuple(py::type::of<T>(),
                        py::make_tuple(logger.log_dir(), logger.prefix(), setting));
}

}  // namespace

void bind_loggers(py::module_& module) {
  using std::filesystem::path;
  py::class_<Logger, std::shared_ptr<Logger>>(module, "Logger")
      .def("name", &Logger::name)
      .def("log_dir", &Logger::log_dir)
      .def("log_hyperparams", &Logger::log_hyperparams)
      .def("log_metrics", [](Logger& logger, py::handle metrics,
                             int64_t step) { logger.log_metrics(to_numbers(metrics), step); })
      .def("save", &Logger::save)
      .def("finalize", &Logger::finalize)
      .def("bookmark", &Logger::bookmark)
      .def("rewind", &Logger::rewind);
  py::class_<CsvLogger, Logger, std::shared_ptr<CsvLogger>>(module, "CsvLogger")
      .def(py::init<path, std::string, int64_t>())
      .def("__reduce__",
           [](CsvLogger& self) { return reduce_logger(self, self.flush_every_n_steps()); });
  py::class_<TensorBoardLogger, Logger, std::shared_ptr<TensorBoardLogger>>(module,
                                                                            "TensorBoardLogger")
      .def(py::init<path, std::string, bool>())
      .def("__reduce__",
           [](TensorBoardLogger& self) { return reduce_logger(self, self.default_hp_metric()); })
      .def("log_text", &TensorBoardLogger::log_text)
      .def("log_histogram",
           [](TensorBoardLogger& logger, std::string_view name, py::handle values, int64_t step) {
             logger.log_histogram(name, to_tensor(values), step);
           })
      .def("log_event", &TensorBoardLogger::log_event);
}

}  // namespace nt::python
