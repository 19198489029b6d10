#include "config/tables.hpp"

#include <pybind11/stl.h>

#include "common/areas.hpp"
#include "config/files.hpp"
#include "nshtrainer/config/json_schema.hpp"
#include "nshtrainer/core/metric_config.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::python {
namespace {

struct Exposed {
  std::map<std::string, const Schema*> schemas;
  std::map<std::string, const Registry*> registries;
};

Exposed& exposed() {
  static Exposed tables;
  return tables;
}

void expose_type(const Type& type) {
  if (type.schema != nullptr) expose_schema(*type.schema);
  if (type.registry != nullptr) expose_registry(*type.registry);
  for (const Type& member : type.members) expose_type(member);
}

Value type_tree(const Type& type) {
  constexpr std::array kKinds = {"any",    "null", "boolean",  "integer", "real",
                                 "string", "path", "duration", "choice",  "list",
                                 "tuple",  "map",  "one_of",   "record",  "registered"};
  List members;
  for (const Type& member : type.members) members.push_back(type_tree(member));
  std::string name;
  if (type.schema != nullptr) name = type.schema->name;
  if (type.registry != nullptr) name = type.registry->kind();
  return Dict{{"kind", kKinds.at(static_cast<size_t>(type.kind))},
              {"members", members},
              {"choices", List(type.choices.begin(), type.choices.end())},
              {"name", name},
              {"description", describe_type(type)}};
}

Value field_tree(const Field& field) {
  Dict bounds;
  if (field.lower) bounds[field.lower->inclusive ? "ge" : "gt"] = field.lower->limit;
  if (field.upper) bounds[field.upper->inclusive ? "le" : "lt"] = field.upper->limit;
  return Dict{{"name", field.name},
              {"doc", field.doc},
              {"type", type_tree(field.type)},
              {"default", field.default_value},
              {"required", field.is_required},
              {"secret", field.is_secret},
              {"bounds", bounds}};
}

Value table_tree(const std::string& name) {
  const auto found = exposed().schemas.find(name);
  if (found == exposed().schemas.end()) return {};
  const Schema& schema = *found->second;
  List fields;
  for (const Field& field : schema.fields) fields.push_back(field_tree(field));
  return Dict{{"name", schema.name}, {"doc", schema.doc}, {"tag_key", schema.tag_key},
              {"tag", schema.tag},   {"fields", fields},  {"has_rules", !schema.rules.empty()}};
}

Value table_names() {
  List names;
  for (const auto& entry : exposed().schemas) names.emplace_back(entry.first);
  return names;
}

Value registered_names() {
  Dict kinds;
  for (const auto& [kind, registry] : exposed().registries) {
    List names;
    for (const auto& entry : registry->entries()) names.emplace_back(entry.schema->name);
    kinds[kind] = std::move(names);
  }
  return kinds;
}

Value validate_tree(const std::string& name, const Value& tree) {
  return validate({.kind = Type::Kind::record, .schema = exposed().schemas.at(name)}, tree, {});
}

}  // namespace

void expose_schema(const Schema& schema) {
  if (!exposed().schemas.emplace(schema.name, &schema).second) return;
  for (const Field& field : schema.fields) expose_type(field.type);
}

void expose_registry(const Registry& registry) {
  if (!exposed().registries.emplace(registry.kind(), &registry).second) return;
  for (const auto& entry : registry.entries()) expose_schema(*entry.schema);
}

void bind_config(py::module_& module) {
  expose_schema(schema_of<MetricConfig>());

  py::module_ config = module.def_submodule("config");
  bind_config_files(config);
  config.def("table", &table_tree);
  config.def("table_names", &table_names);
  config.def("registered_names", &registered_names);
  config.def("validate", &validate_tree);
  config.def("json_schema",
             [](const std::string& name) { return json_schema(*exposed().schemas.at(name)); });
  config.def("suggest", &suggest);
  config.def("format_duration", [](double seconds) { return format_duration(Duration(seconds)); });
  config.def("parse_duration", [](std::string_view text) {
    const auto duration = parse_duration(text);
    return duration ? Value(duration->count()) : Value();
  });
  config.def("is_better", [](const Value& metric, double a, double b) {
    return from_value<MetricConfig>(metric).is_better(a, b);
  });
}

}  // namespace nt::python
