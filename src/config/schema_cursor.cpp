#include "config/schema_cursor.hpp"

#include <algorithm>

namespace nt {
namespace {

const Value* property_of(const Value& node, const Value& key) {
  const Value* properties = node.find("properties");
  return properties != nullptr ? properties->find(key) : nullptr;
}

const Value* item_of(const Value& node, const Value& key) {
  const Value* prefix = node.find("prefixItems");
  if (prefix == nullptr || key.is_string()) return node.find("items");
  const auto index = static_cast<size_t>(key.as_int());
  return index < prefix->as_list().size() ? &prefix->as_list()[index] : nullptr;
}

}  // namespace

std::string_view main_type(const Value& node) {
  const Value* type = node.find("type");
  if (type == nullptr) return {};
  return type->is_string() ? type->as_string() : type->as_list().at(0).as_string();
}

SchemaCursor SchemaCursor::child(const Value& key) const {
  SchemaCursor result = emptied();
  for (const Value* node : nodes_) {
    const Value* inner = property_of(*node, key);
    if (inner == nullptr) inner = item_of(*node, key);
    if (inner == nullptr) inner = node->find("additionalProperties");
    if (inner != nullptr && inner->is_dict()) result.add(*inner);
  }
  return result;
}

SchemaCursor SchemaCursor::narrowed_to(const Dict& fields) const {
  SchemaCursor result = *this;
  std::erase_if(result.nodes_, [&](const Value* node) {
    return std::ranges::any_of(fields, [&](const Dict::Item& field) {
      const Value* property = property_of(*node, field.first);
      const Value* tag = property != nullptr ? property->find("const") : nullptr;
      return tag != nullptr && *tag != field.second;
    });
  });
  return result;
}

bool SchemaCursor::has_type(std::string_view type) const {
  return std::ranges::any_of(nodes_, [&](const Value* node) {
    const Value* format = node->find("format");
    const bool takes_seconds = format != nullptr && *format == "duration";
    return main_type(*node) == type || (takes_seconds && type == "number");
  });
}

bool SchemaCursor::is_tag() const {
  return !nodes_.empty() && std::ranges::all_of(nodes_, [](const Value* node) {
    return node->find("const") != nullptr;
  });
}

SchemaCursor SchemaCursor::emptied() const {
  SchemaCursor result = *this;
  result.nodes_.clear();
  return result;
}

void SchemaCursor::add(const Value& node) {
  const Value* options = node.find("anyOf") != nullptr ? node.find("anyOf") : node.find("oneOf");
  if (const Value* reference = node.find("$ref")) {
    const std::string& target = reference->as_string();
    add(root_->at("$defs").at(target.substr(target.rfind('/') + 1)));
  } else if (options != nullptr) {
    for (const Value& option : options->as_list()) add(option);
  } else if (std::ranges::count(nodes_, &node) == 0) {
    nodes_.push_back(&node);
  }
}

}  // namespace nt
