#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/config/json.hpp"

namespace nt {

/// What a program's arguments ask for.
struct CommandLine {
  bool wants_help = false;
  bool wants_config = false;
  /// The defaults, under each `--config` file, under the overrides. It is not yet validated.
  Value tree;
  /// Where the tree came from, for error messages.
  std::string source;
};

/// Reads one `--config` file.
using ConfigReader = std::function<Value(const std::filesystem::path&)>;

/// Interprets the arguments after the program's name, for the config that a JSON Schema describes.
NT_API CommandLine read_command_line(const std::vector<std::string>& arguments,
                                     const Value& json_schema, Value defaults,
                                     const ConfigReader& read_config);

/// The `--help` text: every field's path, type, doc, and value in `tree`.
NT_API std::string format_help(std::string_view program, const Value& json_schema,
                               const Value& tree);

/// The valid tree that `main`'s arguments describe, or nothing once they have been answered.
NT_API std::optional<Value> parse_command_line(int argc, const char* const* argv,
                                               const Schema& schema, Value defaults);

/// The config that `--config FILE` and `key.path=value` arguments make of `defaults`.
///
/// After printing `--help` or `--print-config` it returns nothing, and the program should end.
/// Bad arguments throw a ConfigError, and an unreadable file an IoError.
template <Config T>
std::optional<T> parse_command_line(int argc, const char* const* argv, const T& defaults = {}) {
  const auto tree = parse_command_line(argc, argv, schema_of<T>(), to_value(defaults));
  if (!tree) return std::nullopt;
  return Codec<T>::decode(*tree);
}

}  // namespace nt
