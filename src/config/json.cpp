#include "nshtrainer/config/json.hpp"

#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

using Json = nlohmann::ordered_json;

// Builds the tree from parser events, which is where repeated keys and depth can be seen.
class TreeBuilder final : public nlohmann::json_sax<Json> {
 public:
  Value take() { return std::move(root_); }

  bool null() override { return place({}); }
  bool boolean(bool flag) override { return place(flag); }
  bool number_integer(int64_t number) override { return place(number); }
  bool number_unsigned(uint64_t number) override {
    const bool fits = number <= std::numeric_limits<int64_t>::max();
    return place(fits ? Value(number) : Value(std::to_string(number)));
  }
  bool number_float(double number, const std::string& text) override {
    // An integer too wide for 64 bits stays text, rather than lose its last digits.
    return place(text.find_first_not_of("-0123456789") == std::string::npos ? Value(text) : number);
  }
  bool string(std::string& text) override { return place(std::move(text)); }
  bool binary(binary_t&) override { return false; }
  bool start_object(size_t) override { return open(Dict()); }
  bool start_array(size_t) override { return open(List()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    open_.back().key = name;
    if (open_.back().value.find(name) != nullptr) throw Error(path() + ": repeated key");
    return true;
  }

  bool parse_error(size_t, const std::string& token, const Json::exception& error) override {
    // The library's message quotes the input, which may be a secret or may not be UTF-8.
    std::string message = error.what();
    message.erase(0, message.find("] ") + 2);
    message = message.substr(0, message.find("; last read"));
    // Python's json module writes these bare, and the parser stops at their first letter.
    if (token.ends_with('I') || token.ends_with('N')) {
      message += R"(; write "Infinity" and "NaN" in quotes, and None as null)";
    }
    throw Error(message);
  }

 private:
  struct Open {
    Value value;
    std::string key;
  };

  bool open(Value container) {
    if (open_.size() == kMaxNesting) throw Error(concat("nested deeper than ", kMaxNesting));
    open_.push_back({std::move(container)});
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back().value);
    open_.pop_back();
    return place(std::move(finished));
  }

  bool place(Value value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (Open& parent = open_.back(); parent.value.is_dict()) {
      parent.value.as_dict()[parent.key] = std::move(value);
    } else {
      parent.value.as_list().push_back(std::move(value));
    }
    return true;
  }

  std::string path() const {
    std::string text;
    for (const Open& level : open_) {
      text += level.value.is_dict() ? concat(text.empty() ? "" : ".", printable(level.key))
                                    : concat('[', level.value.as_list().size(), ']');
    }
    return text;
  }

  std::vector<Open> open_;
  Value root_;
};

Json to_library_json(const Value& tree) {
  switch (tree.kind()) {
    case Value::Kind::null: return nullptr;
    case Value::Kind::boolean: return tree.as_bool();
    case Value::Kind::integer: return tree.as_int();
    case Value::Kind::string: return tree.as_string();
    case Value::Kind::real:
      if (std::isfinite(tree.as_double())) return tree.as_double();
      if (std::isnan(tree.as_double())) return "NaN";
      return tree.as_double() > 0 ? "Infinity" : "-Infinity";
    case Value::Kind::list:
    case Value::Kind::tuple: {
      Json array = Json::array();
      for (const Value& item : tree.as_list()) array.push_back(to_library_json(item));
      return array;
    }
    case Value::Kind::dict: {
      // Keys are already unique, so the map's own linear search is skipped.
      Json::object_t object;
      object.reserve(tree.as_dict().size());
      for (const auto& [key, item] : tree.as_dict()) {
        object.emplace_back(key.is_string() ? key.as_string() : key.summary(),
                            to_library_json(item));
      }
      return object;
    }
    case Value::Kind::object: break;
  }
  throw UsageError("JSON cannot hold an object such as a tensor");
}

void refuse_if_huge(size_t bytes, std::string_view source) {
  if (bytes > kMaxConfigBytes) throw ConfigError(concat(source, ": larger than 16 MB"));
}

}  // namespace

Value parse_json(std::string_view text, std::string_view source) {
  refuse_if_huge(text.size(), source);
  if (text.find_first_not_of(" \t\r\n\xEF\xBB\xBF") == std::string_view::npos) {
    throw ConfigError(concat(source, ": it is empty"));
  }
  // The parser would take a NUL for the end, and UTF-16 is the usual source of them.
  if (text.find('\0') != std::string_view::npos) {
    throw ConfigError(concat(source, ": it is not UTF-8 text"));
  }
  try {
    TreeBuilder builder;
    Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true,
                    /*ignore_comments=*/true);
    return builder.take();
  } catch (const Error& error) {
    throw ConfigError(concat(source, ": ", error.what()));
  }
}

Value read_json_file(const std::filesystem::path& path) {
  // Reading stops past the limit, since a pipe has no size to ask for.
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 65536> chunk{};
  while (file && text.size() <= kMaxConfigBytes) {
    text.append(chunk.data(), file.read(chunk.data(), chunk.size()).gcount());
  }
  if (!file && !file.eof()) {
    throw IoError(
        concat("cannot read ", path.string(), ": ", std::generic_category().message(errno)));
  }
  return parse_json(text, path.string());
}

std::string format_json(const Value& tree, int indent) {
  return to_library_json(tree).dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace nt
