#include "nshtrainer/config/command_line.hpp"

#include "config/overrides.hpp"
#include "nshtrainer/config/json_schema.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

[[noreturn]] void refuse_argument(const std::string& argument) {
  if (!argument.starts_with('-')) {
    throw ConfigError(
        concat("expected key.path=value or --config FILE, got ", in_quotes(argument)));
  }
  const std::string option = argument.substr(0, argument.find('='));
  throw ConfigError(concat("unknown option ", in_quotes(option), "; ",
                           suggest(option, {"--config", "--print-config", "--help"}),
                           "\nA field is set as key.path=value, without dashes."));
}

bool has_field(const Value& json_schema, const std::string& name) {
  const Value* fields = json_schema.find("properties");
  return fields != nullptr && fields->find(name) != nullptr;
}

Value read_json_config(const std::filesystem::path& path) {
  const auto extension = path.extension();
  if (extension == ".yaml" || extension == ".yml" || extension == ".toml") {
    throw ConfigError(concat(path.string(), ": a C++ program reads its config from JSON"));
  }
  return read_json_file(path);
}

}  // namespace

CommandLine read_command_line(const std::vector<std::string>& arguments, const Value& json_schema,
                              Value defaults, const ConfigReader& read_config) {
  constexpr std::string_view kConfigOption = "--config=";
  CommandLine result{.tree = std::move(defaults)};
  std::vector<std::string> sources;
  std::vector<std::string> overrides;
  for (auto argument = arguments.begin(); argument != arguments.end(); ++argument) {
    if (*argument == "--help" || *argument == "-h") {
      result.wants_help = true;
    } else if (*argument == "--print-config") {
      result.wants_config = true;
    } else if (*argument == "--config") {
      if (++argument == arguments.end()) throw ConfigError("--config needs a file");
      sources.push_back(*argument);
    } else if (argument->starts_with(kConfigOption)) {
      sources.push_back(argument->substr(kConfigOption.size()));
    } else if (!argument->starts_with('-') && argument->find('=') != std::string::npos) {
      overrides.push_back(*argument);
    } else if (argument->starts_with("--") && has_field(json_schema, argument->substr(2)) &&
               argument + 1 != arguments.end()) {
      overrides.push_back(concat(argument->substr(2), '=', argument[1]));
      ++argument;
    } else {
      refuse_argument(*argument);
    }
  }

  const SchemaCursor top(json_schema);
  for (const std::string& file : sources) {
    const Value layer = read_config(file);
    if (!layer.is_dict()) {
      throw ConfigError(concat(file, ": expected a mapping of fields, got ", layer.summary()));
    }
    lay_over(result.tree, layer, top);
  }
  // As one layer, so that `optimizer.lr=0.1 optimizer.name=sgd` means the same in either order.
  lay_over(result.tree, read_overrides(overrides, top), top);
  if (sources.empty() || !overrides.empty()) sources.emplace_back("the command line");
  result.source = join(sources, " and ");
  return result;
}

std::optional<Value> parse_command_line(int argc, const char* const* argv, const Schema& schema,
                                        Value defaults) {
  const Value description = json_schema(schema);
  const CommandLine request = read_command_line({argv + std::min(argc, 1), argv + argc},
                                                description, std::move(defaults), read_json_config);
  if (request.wants_help) {
    const std::filesystem::path program = argc > 0 ? argv[0] : "";
    print_line(format_help(program.filename().string(), description, request.tree));
    return std::nullopt;
  }
  const Type type{.kind = Type::Kind::record, .schema = &schema};
  Value tree = validate(type, request.tree, request.source);
  if (!request.wants_config) return tree;
  print_line(format_json(without_secrets(type, tree)));
  return std::nullopt;
}

}  // namespace nt
