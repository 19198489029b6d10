#include "nshtrainer/config/json_schema.hpp"

#include <map>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

Dict with_bounds(Dict node, const Field& field) {
  if (const auto bound = field.lower) {
    node[bound->inclusive ? "minimum" : "exclusiveMinimum"] = bound->limit;
  }
  if (const auto bound = field.upper) {
    node[bound->inclusive ? "maximum" : "exclusiveMaximum"] = bound->limit;
  }
  return node;
}

class JsonSchemaWriter {
 public:
  Value write(const Schema& schema) {
    Dict root{{"$schema", "https://json-schema.org/draft/2020-12/schema"}};
    root.update(record(schema));
    root["properties"].as_dict()["$schema"] = Dict{{"type", "string"}};
    if (!definitions_.empty()) root["$defs"] = definitions_;
    return root;
  }

 private:
  Dict record(const Schema& schema) {
    Dict properties;
    List required;
    if (!schema.tag.empty()) {
      properties[schema.tag_key] = Dict{{"type", "string"}, {"const", schema.tag}};
    }
    for (const Field& field : schema.fields) {
      Dict property = node(field.type, field);
      property["description"] = field.doc;
      if (field.is_required) required.emplace_back(field.name);
      if (field.is_secret) property["writeOnly"] = true;
      if (!field.is_required && !field.is_secret) {
        property["default"] = without_secrets(field.type, field.default_value);
      }
      properties[field.name] = std::move(property);
    }
    return {{"title", schema.name}, {"description", schema.doc},
            {"type", "object"},     {"properties", properties},
            {"required", required}, {"additionalProperties", false}};
  }

  Dict reference(const Schema& schema) {
    // Classes of different namespaces may share a name.
    const bool taken = definitions_.contains(schema.name);
    const auto [known, is_new] =
        names_.emplace(&schema, taken ? concat(schema.name, '_', names_.size()) : schema.name);
    const std::string& name = known->second;
    if (is_new) {
      definitions_[name] = Value();  // Holds the name while the fields are written.
      Dict definition = record(schema);
      definitions_[name] = std::move(definition);
    }
    return {{"$ref", "#/$defs/" + name}};
  }

  Dict registered(const Registry& registry) {
    List classes;
    for (const auto& entry : registry.entries()) classes.emplace_back(reference(*entry.schema));
    if (classes.empty()) return {{"not", Dict()}};
    return {{"required", List{Value("name")}}, {"anyOf", classes}};
  }

  Dict node(const Type& type, const Field& field) {
    List members;
    for (const Type& member : type.members) members.emplace_back(node(member, field));
    switch (type.kind) {
      case Type::Kind::any: break;
      case Type::Kind::null: return {{"type", "null"}};
      case Type::Kind::boolean: return {{"type", "boolean"}};
      case Type::Kind::integer: return with_bounds({{"type", "integer"}}, field);
      case Type::Kind::real:
        return with_bounds({{"type", List{"number", "string"}}, {"pattern", "^(-?Infinity|NaN)$"}},
                           field);
      case Type::Kind::string: return {{"type", "string"}};
      case Type::Kind::path: return {{"type", "string"}, {"format", "path"}};
      case Type::Kind::duration:
        return {{"type", List{"string", "number"}}, {"format", "duration"}};
      case Type::Kind::choice:
        return {{"type", "string"}, {"enum", List(type.choices.begin(), type.choices.end())}};
      case Type::Kind::list: return {{"type", "array"}, {"items", members[0]}};
      case Type::Kind::tuple:
        return {{"type", "array"},
                {"prefixItems", members},
                {"minItems", members.size()},
                {"maxItems", members.size()}};
      case Type::Kind::map: return {{"type", "object"}, {"additionalProperties", members[0]}};
      case Type::Kind::one_of: return {{"anyOf", members}};
      case Type::Kind::record: return reference(*type.schema);
      case Type::Kind::registered: return registered(*type.registry);
    }
    return {};
  }

  Dict definitions_;
  std::map<const Schema*, std::string> names_;
};

}  // namespace

Value json_schema(const Schema& schema) { return JsonSchemaWriter().write(schema); }

}  // namespace nt
