#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/components.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt::python {
namespace {

class PyLogger final : public Logger {
 public:
  PyLogger(py::handle logger, py::handle module)
      : object(py::reinterpret_borrow<py::object>(logger)),
        module_(py::reinterpret_borrow<py::object>(module)),
        native_(native_of<Logger>(logger)) {}

  std::string name() const override { return native_ ? native_->name() : type_name(object); }

  std::optional<std::filesystem::path> log_dir() const override {
    return py::getattr(object, "log_dir", py::none()).cast<std::optional<std::filesystem::path>>();
  }

  void log_hyperparams(const Value& hyperparameters) override {
    call("log_hyperparams", hyperparameters);
    if (module_) call("log_graph", module_);
  }

  void log_metrics(const Numbers& metrics, int64_t step) override {
    py::dict values = py::cast(metrics);
    const auto epoch = metrics.find("epoch");
    if (epoch != metrics.end() && std::fmod(epoch->second, 1) == 0) {
      values["epoch"] = static_cast<int64_t>(epoch->second);
    }
    call("log_metrics", values, step);
    // Lightning's own loggers write nothing until they are told to.
    if (!native_) save();
  }

  void save() override { call("save"); }
  void finalize(std::string_view status) override { call("finalize", status); }
  Value bookmark() override { return native_ ? native_->bookmark() : Value(); }
  void rewind(const Value& bookmark) override {
    if (native_) native_->rewind(bookmark);
  }

  py::object object;

 private:
  // The run survives an Error, but not Ctrl-C or a request to exit.
  template <class... Args>
  void call(const char* method, const Args&... args) {
    try {
      if (py::hasattr(object, method)) object.attr(method)(args...);
    } catch (const py::error_already_set& error) {
      if (!error.matches(PyExc_Exception)) throw;
      throw Error(error.what());
    }
  }

  py::object module_;
  std::shared_ptr<Logger> native_;
};

}  // namespace

std::shared_ptr<Logger> adapt_logger(py::handle logger) { return lend_logger(logger, {}); }

std::shared_ptr<Logger> lend_logger(py::handle logger, py::handle module) {
  return std::make_shared<PyLogger>(logger, module);
}

py::object from_logger(const std::shared_ptr<Logger>& logger) {
  if (const auto* python = dynamic_cast<const PyLogger*>(logger.get())) return python->object;
  return py::module_::import("nshtrainer.loggers.native").attr("wrap_native")(logger);
}

}  // namespace nt::python
