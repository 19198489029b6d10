#pragma once

#include <filesystem>
#include <string>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// The largest config file that is read, in bytes.
inline constexpr size_t kMaxConfigBytes = size_t{16} << 20U;
/// The deepest nesting that a tree may have.
inline constexpr size_t kMaxNesting = 100;

/// Reads JSON, which may have comments; throws a ConfigError that names `source` and the place.
NT_API Value parse_json(std::string_view text, std::string_view source = "JSON text");

/// Reads a JSON file.
NT_API Value read_json_file(const std::filesystem::path& path);

/// Writes JSON, on one line if `indent` is negative. JSON has no infinity or NaN, so those become
/// the strings `"Infinity"`, `"-Infinity"` and `"NaN"`, which a config reads back as numbers.
NT_API std::string format_json(const Value& tree, int indent = 4);

/// Writes block-style YAML.
NT_API std::string format_yaml(const Value& tree);

/// A config as JSON text, without its secrets.
template <class T>
std::string to_json(const T& config) {
  return format_json(to_public_value(config));
}

/// The config that JSON text describes.
template <class T>
T from_json(std::string_view text) {
  return from_value<T>(parse_json(text));
}

/// The config that a JSON file describes.
template <class T>
T from_json_file(const std::filesystem::path& path) {
  return from_value<T>(read_json_file(path), path.string());
}

}  // namespace nt
