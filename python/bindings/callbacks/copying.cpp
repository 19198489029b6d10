#include "callbacks/copying.hpp"

#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "nshtrainer/callbacks/origin.hpp"

namespace nt::python {
namespace {

auto parts_of_settings(auto& s) {
  return std::tie(s.id, s.name, s.project, s.tags, s.notes, s.folder, s.primary_metric,
                  s.fast_dev_run, s.barebones);
}

Value describe_origin(const std::shared_ptr<Callback>& callback) {
  const CallbackOrigin* origin = origin_of(callback);
  if (origin == nullptr) return {};
  const List settings = std::apply([](const auto&... part) { return List{to_value(part)...}; },
                                   parts_of_settings(origin->settings));
  return Dict{{"config", origin->config}, {"settings", settings}, {"index", origin->index}};
}

std::shared_ptr<Callback> build_from_origin(const Value& origin) {
  RunSettings settings;
  auto saved = origin.at("settings").as_list().begin();
  std::apply([&]<class... T>(T&... part) { ((part = from_value<T>(*saved++)), ...); },
             parts_of_settings(settings));
  const Value& config = origin.at("config");
  const auto built = from_value<CallbackConfig>(config)->create_callbacks(settings);
  return with_origin(built, config, settings).at(origin.at("index").as_int()).callback;
}

}  // namespace

void bind_copying(py::module_& module) {
  module.def("origin_of", &describe_origin);
  module.def("from_origin", &build_from_origin);
}

}  // namespace nt::python
