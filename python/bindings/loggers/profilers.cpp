#include "loggers/profilers.hpp"

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "common/areas.hpp"
#include "config/tables.hpp"
#include "nshtrainer/profilers/action_times.hpp"
#include "nshtrainer/profilers/pytorch.hpp"

namespace nt::python {
namespace {

class PyProfiler final : public Profiler {
 public:
  explicit PyProfiler(py::handle profiler)
      : object(py::reinterpret_borrow<py::object>(profiler)),
        start_(object.attr("start")),
        stop_(object.attr("stop")) {}

  void setup(const ProfiledEntry& entry) override {
    object.attr("setup")(name_of(entry.entry), entry.local_rank, entry.log_dir.string());
  }

  // Some actions run with the GIL released.
  void start(std::string_view action) override {
    const py::gil_scoped_acquire gil;
    start_(action);
  }

  void stop(std::string_view action) override {
    const py::gil_scoped_acquire gil;
    stop_(action);
  }

  void finish(const ProfiledEntry& entry) override {
    object.attr("describe")();
    object.attr("teardown")(name_of(entry.entry));
  }

  py::object object;

 private:
  py::object start_;
  py::object stop_;
};

ProfiledEntry profiled_entry(const Value& stage, std::optional<int64_t> local_rank) {
  return {.entry = from_value<Entry>(stage), .local_rank = local_rank};
}

}  // namespace

std::shared_ptr<Profiler> adapt_profiler(py::handle profiler) {
  return profiler.is_none() ? nullptr : std::make_shared<PyProfiler>(profiler);
}

py::object from_profiler(const std::shared_ptr<Profiler>& profiler) {
  return profiler ? dynamic_cast<const PyProfiler&>(*profiler).object : py::none();
}

void bind_profilers(py::module_& module) {
  expose_registry(ProfilerConfigBase::registry());
  py::class_<ProfiledEntry>(module, "ProfiledEntry")
      .def(py::init(&profiled_entry))
      .def_property_readonly("batch_start_action", [](const ProfiledEntry& profiled) {
        return batch_start_action(profiled.entry);
      });
  py::class_<ProfileOutput>(module, "ProfileOutput")
      .def(py::init<std::filesystem::path, std::string>())
      .def(py::init(&profile_output))
      .def_readonly("folder", &ProfileOutput::folder)
      .def_readonly("filename", &ProfileOutput::filename)
      .def("path", &ProfileOutput::path)
      .def("publish", &ProfileOutput::publish);
  py::class_<ActionTimes>(module, "ActionTimes")
      .def(py::init())
      .def("start", [](ActionTimes& times, std::string_view action) { times.start(action); })
      .def("stop", [](ActionTimes& times, std::string_view action) { times.stop(action); })
      .def("table", [](const ActionTimes& times, bool extended) { return times.table(extended); });
  module.attr("PROFILE_WARM_UP") = kProfileWarmUp;
  module.attr("PROFILE_END") = kProfileEnd;
}

}  // namespace nt::python
