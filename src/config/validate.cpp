#include "nshtrainer/config/validate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

using Form = Type::Kind;

// The spellings that `format_json` gives to numbers that JSON lacks.
std::optional<double> spelled_number(const Value& value) {
  if (value == "Infinity") return std::numeric_limits<double>::infinity();
  if (value == "-Infinity") return -std::numeric_limits<double>::infinity();
  if (value == "NaN") return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

// The value in the type's own form, if it is a plain value that means the same.
std::optional<Value> convert_scalar(const Type& type, const Value& value) {
  if (has_form(type, value)) return value;
  constexpr double kLargestExactInteger = 9007199254740992.0;
  if (type.kind == Form::real) {
    if (value.is_number()) return value.as_double();
    if (const auto number = spelled_number(value)) return *number;
  } else if (type.kind == Form::integer && value.is_number()) {
    const double number = value.as_double();
    if (number == std::trunc(number) && std::abs(number) <= kLargestExactInteger) {
      return static_cast<int64_t>(number);
    }
  } else if (type.kind == Form::duration && value.is_number() && value.as_double() >= 0 &&
             std::isfinite(value.as_double())) {
    return format_duration(Duration(value.as_double()));
  }
  return std::nullopt;
}

const Schema* registered_schema(const Registry& registry, const Value& tree) {
  const Value* tag = tree.find("name");
  if (tag == nullptr || !tag->is_string()) return nullptr;
  const auto entry = registry.find(tag->as_string());
  return entry ? entry->schema : nullptr;
}

const Type* member_for(const Type& type, const Value& value) {
  for (const Type& member : type.members) {
    if (has_form(member, value)) return &member;
  }
  return nullptr;
}

// The tags of a union's classes, as one choice, and the key that they stand under.
std::pair<std::string, Type> tags_of(const Type& type) {
  std::string key;
  Type tags{Form::choice};
  for (const Type& member : type.members) {
    if (member.kind != Form::record || member.schema->tag.empty()) continue;
    if (key.empty()) key = member.schema->tag_key;
    if (key == member.schema->tag_key) tags.choices.push_back(member.schema->tag);
  }
  return {key, tags};
}

std::string child_path(const std::string& path, const Value& key) {
  const std::string name = key.is_string() ? printable(key.as_string()) : key.summary();
  return path.empty() ? name : concat(path, '.', name);
}

class Validator {
 public:
  Value check(const Type& type, const Value& value, const std::string& path) {
    if (type.kind == Form::one_of) return check_union(type, value, path);
    if (type.kind == Form::any) return check_anything(value);
    if (value.is_dict()) {
      if (type.kind == Form::record) return check_record(*type.schema, value.as_dict(), path);
      if (type.kind == Form::registered) return check_registered(*type.registry, value, path);
      if (type.kind == Form::map) return check_map(type.members[0], value.as_dict(), path);
    }
    if (value.is_sequence() && has_form(type, value)) return check_list(type, value, path);
    if (auto converted = convert_scalar(type, value)) return *std::move(converted);
    return mismatch(type, value, path);
  }

  /// The valid tree, unless there are `problems()`.
  Value check_all(const Type& type, const Value& tree) {
    try {
      return check(type, tree, "");
    } catch (const TooManyProblems&) {
      problems_.emplace_back("and perhaps more");
      return {};
    }
  }

  const std::vector<std::string>& problems() const { return problems_; }

 private:
  struct TooManyProblems : std::exception {};

  Value complain(const std::string& path, const std::string& complaint) {
    problems_.push_back(path.empty() ? complaint : concat(path, ": ", complaint));
    if (problems_.size() == kMostProblems) throw TooManyProblems();
    return {};
  }

  Value mismatch(const Type& type, const Value& value, const std::string& path) {
    return complain(path, concat("expected ", describe_type(type), ", got ", value.summary()));
  }

  Value missing(const Type& type, const std::string& path) {
    return complain(path, concat("missing; expected ", describe_type(type)));
  }

  static Value check_anything(Value value) {
    if (const auto number = spelled_number(value)) return *number;
    if (value.is_sequence()) {
      for (Value& item : value.as_list()) item = check_anything(std::move(item));
    } else if (value.is_dict()) {
      Dict& dict = value.as_dict();
      for (const auto& item : dict) dict[item.first] = check_anything(std::move(dict[item.first]));
    }
    return value;
  }

  Value check_union(const Type& type, const Value& value, const std::string& path) {
    const Type* fitting = member_for(type, value);
    if (const auto [key, tags] = tags_of(type); value.is_dict() && tags.choices.size() > 1) {
      const Value* tag = value.find(key);
      if (tag == nullptr) return missing(tags, child_path(path, key));
      if (fitting == nullptr) return mismatch(tags, *tag, child_path(path, key));
    }
    if (fitting != nullptr) return check(*fitting, value, path);
    for (const Type& member : type.members) {
      if (auto converted = convert_scalar(member, value)) return *std::move(converted);
    }
    return mismatch(type, value, path);
  }

  Value check_list(const Type& type, const Value& value, const std::string& path) {
    List items;
    for (const Value& item : value.as_list()) {
      const Type& member = type.members[type.kind == Form::tuple ? items.size() : 0];
      items.push_back(check(member, item, concat(path, '[', items.size(), ']')));
    }
    return type.kind == Form::tuple ? Value(Tuple{std::move(items)}) : Value(std::move(items));
  }

  Value check_map(const Type& member, const Dict& dict, const std::string& path) {
    Dict items;
    for (const auto& [key, item] : dict) {
      if (!key.is_string()) complain(path, concat("expected text keys, got ", key.summary()));
      items[key] = check(member, item, child_path(path, key));
    }
    return items;
  }

  Value check_registered(const Registry& registry, const Value& tree, const std::string& path) {
    if (const Schema* schema = registered_schema(registry, tree)) {
      return check_record(*schema, tree.as_dict(), path);
    }
    std::vector<std::string> tags;
    for (const auto& entry : registry.entries()) tags.push_back(entry.schema->tag);
    const Value* tag = tree.find("name");
    const std::string complaint =
        tag != nullptr && tag->is_string()
            ? concat("unknown ", registry.kind(), ' ', tag->summary(), "; ",
                     suggest(tag->as_string(), tags))
            : concat("expected the ", registry.kind(), "'s name, one of ", join(tags, ", "));
    return complain(child_path(path, "name"), complaint);
  }

  Value check_record(const Schema& schema, const Dict& given, const std::string& path) {
    const size_t earlier_problems = problems_.size();
    check_keys(schema, given, path);
    Dict tree;
    if (!schema.tag.empty()) tree[schema.tag_key] = schema.tag;
    for (const Field& field : schema.fields) {
      const std::string field_path = child_path(path, field.name);
      if (const Value* value = given.find(field.name)) {
        tree[field.name] = check(field.type, *value, field_path);
        check_bounds(field, field.type, tree.at(field.name), field_path);
      } else if (field.is_required) {
        missing(field.type, field_path);
      } else {
        tree[field.name] = check(field.type, field.default_value, field_path);
      }
    }
    Value result = std::move(tree);
    if (problems_.size() > earlier_problems) return result;
    for (const auto& rule : schema.rules) {
      if (const std::string complaint = rule(result); !complaint.empty()) complain(path, complaint);
    }
    return result;
  }

  void check_keys(const Schema& schema, const Dict& given, const std::string& path) {
    std::vector<std::string> names;
    names.reserve(schema.fields.size());
    for (const Field& field : schema.fields) names.push_back(field.name);
    for (const auto& [key, value] : given) {
      const std::string name = key.is_string() ? key.as_string() : key.summary();
      if (!schema.tag.empty() && name == schema.tag_key) {
        if (value == schema.tag) continue;
        mismatch({.kind = Form::choice, .choices = {schema.tag}}, value, child_path(path, key));
      } else if (schema.find(name) == nullptr && name != "$schema") {
        complain(child_path(path, key), concat("unknown field; ", suggest(name, names)));
      }
    }
  }

  // A nested config has bounds of its own, so only lists and plain mappings are entered.
  void check_bounds(const Field& field, const Type& type, const Value& value,
                    const std::string& path) {
    const Type& inner = type.members.empty() ? type : type.members[0];
    if (type.kind == Form::one_of) {
      if (const Type* member = member_for(type, value)) check_bounds(field, *member, value, path);
    } else if (value.is_sequence()) {
      for (const Value& item : value.as_list()) check_bounds(field, inner, item, path);
    } else if (value.is_dict() && type.kind == Form::map) {
      for (const auto& [key, item] : value.as_dict()) {
        check_bounds(field, inner, item, child_path(path, key));
      }
    } else if (value.is_number()) {
      check_number(field, value, path);
    }
  }

  void check_number(const Field& field, const Value& value, const std::string& path) {
    const double number = value.as_double();
    const auto require = [&](bool holds, const char* relation, double limit) {
      if (holds) return;
      complain(path, concat("expected ", relation, ' ', limit, ", got ", value.summary()));
    };
    if (const auto bound = field.lower) {
      require(bound->inclusive ? number >= bound->limit : number > bound->limit,
              bound->inclusive ? "at least" : "more than", bound->limit);
    }
    if (const auto bound = field.upper) {
      require(bound->inclusive ? number <= bound->limit : number < bound->limit,
              bound->inclusive ? "at most" : "less than", bound->limit);
    }
  }

  static constexpr size_t kMostProblems = 100;
  std::vector<std::string> problems_;
};

Value record_without_secrets(const Schema& schema, const Value& tree) {
  Dict result;
  for (const auto& [key, value] : tree.as_dict()) {
    const Field* field = schema.find(key.as_string());
    if (field == nullptr) {
      result[key] = value;
    } else if (!field->is_secret) {
      result[key] = without_secrets(field->type, value);
    }
  }
  return result;
}

}  // namespace

bool has_form(const Type& type, const Value& value) {
  switch (type.kind) {
    case Form::any: return true;
    case Form::null: return value.is_null();
    case Form::boolean: return value.kind() == Value::Kind::boolean;
    case Form::integer: return value.kind() == Value::Kind::integer;
    case Form::real: return value.kind() == Value::Kind::real;
    case Form::string:
    case Form::path: return value.is_string();
    case Form::duration: return value.is_string() && parse_duration(value.as_string());
    case Form::choice:
      return value.is_string() && std::ranges::count(type.choices, value.as_string()) > 0;
    case Form::list: return value.is_sequence();
    case Form::tuple: return value.is_sequence() && value.as_list().size() == type.members.size();
    case Form::map: return value.is_dict();
    case Form::one_of: return member_for(type, value) != nullptr;
    case Form::registered: return value.is_dict() || value.get_if<ConfigPtr>() != nullptr;
    case Form::record: break;
  }
  if (!value.is_dict()) return false;
  const Value* tag = type.schema->tag.empty() ? nullptr : value.find(type.schema->tag_key);
  return tag == nullptr || *tag == type.schema->tag;
}

Value validate(const Type& type, const Value& tree, std::string_view source) {
  Validator validator;
  Value result = validator.check_all(type, tree);
  if (validator.problems().empty()) return result;
  const std::string subject = type.kind == Form::record ? type.schema->name : "config";
  throw ConfigError(concat("invalid ", subject, source.empty() ? "" : " in ", source, ":\n  ",
                           join(validator.problems(), "\n  ")));
}

Value without_secrets(const Type& type, const Value& tree) {
  if (const auto* foreign = tree.get_if<ConfigPtr>()) return (*foreign)->dump();
  if (!has_form(type, tree)) return tree;
  if (type.kind == Form::one_of) return without_secrets(*member_for(type, tree), tree);
  if (type.kind == Form::record) return record_without_secrets(*type.schema, tree);
  if (type.kind == Form::registered) {
    const Schema* schema = registered_schema(*type.registry, tree);
    return schema != nullptr ? record_without_secrets(*schema, tree) : tree;
  }
  Value result = tree;
  if (type.kind == Form::list || type.kind == Form::tuple) {
    for (Value& item : result.as_list()) item = without_secrets(type.members[0], item);
  } else if (type.kind == Form::map) {
    for (const auto& [key, item] : tree.as_dict()) {
      result.as_dict()[key] = without_secrets(type.members[0], item);
    }
  }
  return result;
}

}  // namespace nt
