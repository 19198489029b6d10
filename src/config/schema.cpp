#include "nshtrainer/config/schema.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

void restrict_text(Type& type, const std::vector<std::string>& choices) {
  if (type.kind == Type::Kind::string) type = {.kind = Type::Kind::choice, .choices = choices};
  for (Type& member : type.members) restrict_text(member, choices);
}

bool is_unset(const Value& value) {
  const double no_real = unset;
  const int64_t no_integer = unset;
  return value.is_null() || value == "" || value == no_real || value == no_integer;
}

std::string alternatives(std::vector<std::string> parts) {
  std::string last = std::move(parts.back());
  parts.pop_back();
  return parts.empty() ? last : concat(join(parts, ", "), " or ", last);
}

}  // namespace

std::string describe_type(const Type& type) {
  std::vector<std::string> parts;
  switch (type.kind) {
    case Type::Kind::any: return "anything";
    case Type::Kind::null: return "null";
    case Type::Kind::boolean: return "true or false";
    case Type::Kind::integer: return "an integer";
    case Type::Kind::real: return "a number";
    case Type::Kind::string: return "text";
    case Type::Kind::path: return "a path";
    case Type::Kind::duration: return R"(a duration ("PT90S" or "DD:HH:MM:SS"))";
    case Type::Kind::list: return "a list";
    case Type::Kind::tuple: return concat("a list of ", type.members.size());
    case Type::Kind::map: return "a mapping";
    case Type::Kind::record: return concat("the fields of ", type.schema->name);
    case Type::Kind::registered: return concat("the fields of any ", type.registry->kind());
    case Type::Kind::choice:
      std::ranges::transform(type.choices, std::back_inserter(parts), in_quotes);
      break;
    case Type::Kind::one_of:
      std::ranges::transform(type.members, std::back_inserter(parts), describe_type);
      break;
  }
  return alternatives(std::move(parts));
}

Field& Field::required() {
  is_required = true;
  return *this;
}

Field& Field::secret() {
  is_secret = true;
  return *this;
}

Field& Field::at_least(double limit) {
  lower = {limit, true};
  return *this;
}

Field& Field::above(double limit) {
  lower = {limit, false};
  return *this;
}

Field& Field::at_most(double limit) {
  upper = {limit, true};
  return *this;
}

Field& Field::below(double limit) {
  upper = {limit, false};
  return *this;
}

Field& Field::one_of(const std::vector<std::string>& choices) {
  restrict_text(type, choices);
  return *this;
}

const Field* Schema::find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

Value Schema::dump(const void* config) const {
  Dict tree;
  if (!tag.empty()) tree[tag_key] = tag;
  for (const Field& field : fields) {
    Value value = field.get(config);
    if (!field.is_required || !is_unset(value)) tree[field.name] = std::move(value);
  }
  return tree;
}

void Schema::assign(void* config, const Value& tree) const {
  for (const Field& field : fields) {
    if (const Value* value = tree.find(field.name)) field.set(config, *value);
  }
}

std::string class_name(const std::type_info& type) {
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), &std::free);
  std::string_view name = demangled ? demangled.get() : type.name();
  name = name.substr(0, name.find('<'));
  return std::string(name.substr(name.find_last_of(':') + 1));
}

}  // namespace nt
