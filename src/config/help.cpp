#include <algorithm>

#include "config/schema_cursor.hpp"
#include "nshtrainer/config/command_line.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr std::string_view kOptions = R"(options:
  --config FILE    Read settings from a file. Later files win, and overrides win over files.
  --print-config   Print the resulting config as JSON, and end.
  -h, --help       Print this help, with the fields that the other arguments select, and end.
)";

std::string text_under(const Value& node, const char* key) {
  const Value* text = node.find(key);
  return text != nullptr && text->is_string() ? text->as_string() : "";
}

std::string node_label(const Value& node) {
  if (const Value* constant = node.find("const")) return format_json(*constant);
  if (const Value* choices = node.find("enum")) {
    std::vector<std::string> labels;
    for (const Value& choice : choices->as_list()) labels.push_back(format_json(choice));
    return join(labels, " | ");
  }
  if (node.find("format") != nullptr) return text_under(node, "format");
  return main_type(node).empty() ? "anything" : std::string(main_type(node));
}

std::string type_label(const SchemaCursor& place) {
  std::vector<std::string> labels;
  for (const Value* node : place.nodes()) {
    std::string label = node_label(*node);
    if (std::ranges::count(labels, label) == 0) labels.push_back(std::move(label));
  }
  return join(labels, " | ");
}

// The class that a mapping stands for here, or null if it is a plain mapping.
const Value* class_at(const SchemaCursor& chosen) {
  const auto found = std::ranges::find_if(
      chosen.nodes(), [](const Value* node) { return node->find("properties") != nullptr; });
  return found != chosen.nodes().end() ? *found : nullptr;
}

bool holds_classes(const Value& value, const SchemaCursor& place) {
  if (value.is_dict()) {
    return class_at(place.narrowed_to(value.as_dict())) != nullptr ||
           std::ranges::any_of(value.as_dict(), [&](const Dict::Item& item) {
             return item.first.is_string() && holds_classes(item.second, place.child(item.first));
           });
  }
  return value.is_sequence() && std::ranges::any_of(value.as_list(), [&](const Value& item) {
           return holds_classes(item, place.child(0));
         });
}

class HelpWriter {
 public:
  void fields(const Dict& given, const SchemaCursor& place, const std::string& prefix) {
    const SchemaCursor chosen = place.narrowed_to(given);
    const Value* record = class_at(chosen);
    if (record == nullptr) {
      for (const auto& [key, item] : given) {
        if (key.is_string()) entry(prefix + key.as_string(), &item, place.child(key), false, "");
      }
      return;
    }
    const Value* required = record->find("required");
    for (const auto& [key, property] : record->at("properties").as_dict()) {
      if (key == "$schema") continue;
      const Value* value = given.contains(key) ? given.find(key) : property.find("default");
      if (property.find("writeOnly") != nullptr) value = nullptr;
      // A tag shows every class that it could pick, beside the doc of the one that it does.
      const bool is_tag = property.find("const") != nullptr;
      const SchemaCursor inner = (is_tag ? place : chosen).child(key);
      const bool is_missing = !given.contains(key) && required != nullptr &&
                              std::ranges::count(required->as_list(), key) > 0;
      entry(prefix + key.as_string(), value, inner, is_missing,
            text_under(is_tag ? *record : property, "description"));
    }
  }

  const std::string& text() const { return text_; }

 private:
  void entry(const std::string& path, const Value* value, const SchemaCursor& place,
             bool is_missing, const std::string& doc) {
    const bool opens = value != nullptr && holds_classes(*value, place);
    const bool shows_value = value != nullptr && !opens;
    text_ += concat("  ", path, shows_value ? "=" + format_json(*value, -1) : "", "  (",
                    type_label(place), is_missing ? ", required" : "", ")\n");
    if (!doc.empty()) text_ += concat("      ", doc.substr(0, doc.find('\n')), '\n');
    if (!opens) return;
    if (value->is_dict()) {
      fields(value->as_dict(), place, path + '.');
      return;
    }
    for (size_t index = 0; index < value->as_list().size(); ++index) {
      entry(concat(path, '.', index), &value->as_list()[index], place.child(index), false, "");
    }
  }

  std::string text_;
};

}  // namespace

std::string format_help(std::string_view program, const Value& json_schema, const Value& tree) {
  const SchemaCursor top(json_schema);
  HelpWriter writer;
  writer.fields(tree.as_dict(), top, "");
  const std::string doc = text_under(*top.nodes().at(0), "description");
  std::string help =
      concat("usage: ", program, " [--config FILE] [--print-config] [key.path=value ...]\n\n", doc,
             doc.empty() ? "" : "\n\n", kOptions, "\nfields:\n", writer.text());
  help.pop_back();
  return help;
}

}  // namespace nt
