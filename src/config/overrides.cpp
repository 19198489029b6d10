#include "config/overrides.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

template <class Number>
std::optional<Number> whole_text_as(const std::string& text) {
  Number number{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// JSON, and the spellings of flags, nothing and numbers that people bring from Python.
std::optional<Value> read_literal(const std::string& text) {
  if (text == "True" || text == "False") return text == "True";
  if (text == "None") return Value();
  if (const auto integer = whole_text_as<int64_t>(text)) return *integer;
  try {
    return parse_json(text);
  } catch (const ConfigError&) {
    return whole_text_as<double>(text);
  }
}

bool takes(const SchemaCursor& place, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: return place.has_type("null");
    case Value::Kind::boolean: return place.has_type("boolean");
    case Value::Kind::integer: return place.has_type("integer") || place.has_type("number");
    case Value::Kind::real: return place.has_type("number");
    case Value::Kind::list: return place.has_type("array");
    case Value::Kind::dict: return place.has_type("object");
    default: return true;
  }
}

// The field's type decides, so that `id=0123` stays text and `lr=1e-3` becomes a number.
Value read_value(const std::string& text, const SchemaCursor& place) {
  if (auto literal = read_literal(text)) {
    return takes(place, *literal) || !place.has_type("string") ? *std::move(literal) : text;
  }
  const bool is_bare_list = text.starts_with('[') && text.ends_with(']') &&
                            text.find_first_of("[{\"", 1) == std::string::npos;
  if (!is_bare_list || !place.has_type("array")) return text;
  List items;
  for (std::string item : split_at(text.substr(1, text.size() - 2), ',')) {
    item.erase(0, item.find_first_not_of(' '));
    item.erase(item.find_last_not_of(' ') + 1);
    items.push_back(read_value(item, place.child(items.size())));
  }
  return items;
}

// `callbacks[0].patience` and `callbacks.0.patience` are the same path.
std::vector<std::string> path_parts(std::string path) {
  std::erase(path, ']');
  std::ranges::replace(path, '[', '.');
  return split_at(path, '.');
}

bool is_index(const Value& key) { return key.kind() == Value::Kind::integer; }

std::string path_to(const std::string& path, const Value& key) {
  if (is_index(key)) return concat(path, '[', key.as_int(), ']');
  return concat(path, path.empty() ? "" : ".", key.is_string() ? key.as_string() : key.summary());
}

Value& list_item(Value& list, const Value& index, const std::string& path) {
  const size_t size = list.is_sequence() ? list.as_list().size() : 0;
  if (std::cmp_greater_equal(index.as_int(), size) || index.as_int() < 0) {
    throw ConfigError(concat(printable(path), ": no such item; the list has ", size));
  }
  return list.as_list()[index.as_int()];
}

void set_override(Value& layer, const std::string& argument, SchemaCursor place) {
  const size_t equals = argument.find('=');
  const std::vector<std::string> parts = path_parts(argument.substr(0, equals));
  if (parts.size() > kMaxNesting || std::ranges::count(parts, "") > 0) {
    throw ConfigError(concat("expected key.path=value, got ", in_quotes(argument)));
  }
  // JSON replaces stray bytes, which could make two keys one and the saved config unreadable.
  if (const Value name = argument.substr(0, equals); parse_json(format_json(name)) != name) {
    throw ConfigError(concat("the key ", format_json(name), " is not UTF-8 text"));
  }
  Value* target = &layer;
  std::string path;
  for (const std::string& part : parts) {
    const auto index = place.has_type("array") ? whole_text_as<int64_t>(part) : std::nullopt;
    const Value key = index ? Value(*index) : Value(part);
    path = path_to(path, key);
    place = place.child(key);
    if (index && target->is_sequence()) {
      target = &list_item(*target, key, path);
    } else {
      if (!target->is_dict()) *target = Dict();
      target = &target->as_dict()[key];
    }
  }
  *target = read_value(argument.substr(equals + 1), place);
}

bool changes_class(const Dict& base, const Dict& layer, const SchemaCursor& place) {
  return std::ranges::any_of(layer, [&](const Dict::Item& item) {
    const Value* before = base.find(item.first);
    return before != nullptr && *before != item.second && place.child(item.first).is_tag();
  });
}

void merge(Value& base, const Value& layer, const SchemaCursor& place, const std::string& path) {
  if (!layer.is_dict()) {
    base = layer;
    return;
  }
  const Dict& changes = layer.as_dict();
  const bool edits_list = place.has_type("array") && !changes.empty() &&
                          std::ranges::all_of(changes, is_index, &Dict::Item::first);
  if (!edits_list && (!base.is_dict() || changes_class(base.as_dict(), changes, place))) {
    base = Dict();
  }
  for (const auto& [key, change] : changes) {
    const std::string inner = path_to(path, key);
    merge(edits_list ? list_item(base, key, inner) : base.as_dict()[key], change, place.child(key),
          inner);
  }
}

}  // namespace

Value read_overrides(const std::vector<std::string>& overrides, const SchemaCursor& top) {
  Value layer = Dict();
  for (const std::string& argument : overrides) set_override(layer, argument, top);
  return layer;
}

void lay_over(Value& base, const Value& layer, const SchemaCursor& top) {
  merge(base, layer, top, "");
}

}  // namespace nt
