#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "adapters/components.hpp"
#include "config/tables.hpp"
#include "distributed/front_end.hpp"
#include "loggers/profilers.hpp"
#include "nshtrainer/callbacks/origin.hpp"
#include "nshtrainer/plugins/precision.hpp"
#include "nshtrainer/trainer/resolve.hpp"
#include "trainer/bindings.hpp"

namespace nt::python {
namespace {

// A config class that Python defines. `build` calls its factory with the real trainer config.
template <class Base>
class ForeignConfig : public Base {
 public:
  explicit ForeignConfig(py::dict parts) : parts_(std::move(parts)) {}
  Value dump() const override { return to_tree(parts_["dump"]); }

 protected:
  py::object build() const { return parts_["build"](); }
  py::dict parts_;
};

struct ForeignCallbackConfig final : ForeignConfig<CallbackConfigBase> {
  using ForeignConfig::ForeignConfig;
  std::vector<CallbackWithMetadata> create_callbacks(const RunSettings&) const override {
    std::vector<CallbackWithMetadata> built;
    for (const py::handle entry : build()) {
      const py::object get = entry.attr("metadata").attr("get");
      built.push_back(
          {adapt_callback(entry.attr("callback")),
           {get("priority", 0).cast<int64_t>(), get("ignore_if_exists", false).cast<bool>(),
            get("enabled_for_barebones", false).cast<bool>()}});
    }
    return built;
  }
};

struct ForeignLoggerConfig final : ForeignConfig<LoggerConfigBase> {
  using ForeignConfig::ForeignConfig;
  std::shared_ptr<Logger> create_logger(const RunSettings&) const override {
    const py::object logger = build();
    return logger.is_none() ? nullptr : adapt_logger(logger);
  }
  int64_t priority() const override { return dump().at("priority").as_int(); }
};

struct ForeignProfilerConfig final : ForeignConfig<ProfilerConfigBase> {
  using ForeignConfig::ForeignConfig;
  std::shared_ptr<Profiler> create_profiler(const RunSettings&) const override {
    return adapt_profiler(build());
  }
};

struct ForeignAcceleratorConfig final : ForeignConfig<AcceleratorConfigBase> {
  using ForeignConfig::ForeignConfig;
  c10::DeviceType create_accelerator() const override {
    return c10::Device(py::str(build())).type();
  }
};

struct ForeignStrategyConfig final : ForeignConfig<StrategyConfigBase> {
  using ForeignConfig::ForeignConfig;
  std::shared_ptr<Strategy> create_strategy() const override { return adapt_strategy(build()); }
};

// Python marks each config of its own as a dict with `kind`, `dump` and `build` in a Foreign.
struct Foreign {
  py::dict parts;
};

ConfigPtr adapt_config(const py::dict& parts) {
  const std::string kind = py::str(parts["kind"]);
  if (kind == "callback") return std::make_shared<ForeignCallbackConfig>(parts);
  if (kind == "logger") return std::make_shared<ForeignLoggerConfig>(parts);
  if (kind == "profiler") return std::make_shared<ForeignProfilerConfig>(parts);
  if (kind == "strategy") return std::make_shared<ForeignStrategyConfig>(parts);
  return std::make_shared<ForeignAcceleratorConfig>(parts);
}

Value with_adapters(Value tree) {
  if (const auto* object = tree.get_if<py::object>();
      object != nullptr && py::isinstance<Foreign>(*object)) {
    return Value::object(adapt_config(object->cast<Foreign>().parts));
  }
  if (tree.is_sequence()) {
    for (Value& item : tree.as_list()) item = with_adapters(item);
  } else if (tree.is_dict()) {
    for (const auto& [key, item] : tree.as_dict()) tree.as_dict()[key] = with_adapters(item);
  }
  return tree;
}

py::list create_callbacks(const Value& tree, const RunSettings& settings) {
  py::list callbacks;
  const auto config = from_value<CallbackConfig>(tree);
  for (const auto& built :
       with_origin(config->create_callbacks(settings), config->dump(), settings)) {
    callbacks.append(from_callback(built.callback));
  }
  return callbacks;
}

void bind_factories(py::module_& module) {
  py::class_<RunSettings>(module, "RunSettings")
      .def(py::init([](const Value& tree) {
        return resolve_settings(resolve_config(to_trainer_config(tree)));
      }))
      .def(py::init());
  const py::class_<Plugin, std::shared_ptr<Plugin>> plugin(module, "Plugin");
  py::class_<Precision, Plugin, std::shared_ptr<Precision>>(module, "Precision")
      .def("name", &Precision::name);
  module.def("create_callbacks", &create_callbacks);
  module.def("create_logger", [](const Value& tree, const RunSettings& settings) {
    const auto logger = from_value<LoggerConfig>(tree)->create_logger(settings);
    return logger ? from_logger(logger) : py::none();
  });
  module.def("create_plugin", [](const Value& tree, const RunSettings& settings) {
    return from_value<PluginConfig>(tree)->create_plugin(settings);
  });
  module.def("create_precision", [](std::string_view name, std::string_view accelerator) {
    return make_precision(name, accelerator_named(accelerator));
  });
  module.def("create_accelerator", [](const Value& tree) {
    return c10::DeviceTypeName(from_value<AcceleratorConfig>(tree)->create_accelerator(), true);
  });
}

}  // namespace

TrainerConfig to_trainer_config(const Value& tree) {
  return from_value<TrainerConfig>(with_adapters(tree));
}

void bind_trainer_configs(py::module_& module) {
  expose_schema(schema_of<TrainerConfig>());
  for (const Registry* registry :
       {&CallbackConfigBase::registry(), &LoggerConfigBase::registry(),
        &PluginConfigBase::registry(), &AcceleratorConfigBase::registry(),
        &StrategyConfigBase::registry()}) {
    expose_registry(*registry);
  }
  py::class_<Foreign>(module, "Foreign").def(py::init<py::dict>());
  bind_factories(module);
  module.def("generate_id", &TrainerConfig::generate_id);
  module.def("seed_ids", &TrainerConfig::set_seed);
  module.def("default_loggers", [] { return to_value(TrainerConfig().enabled_loggers()); });
  module.def("resolve_subdirectory",
             [](const Value& directory, std::string_view id, std::string_view name) {
               return from_value<DirectoryConfig>(directory).resolve_subdirectory(id, name);
             });
}

}  // namespace nt::python
