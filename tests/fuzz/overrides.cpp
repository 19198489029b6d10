#include "config/sample.hpp"
#include "nshtrainer/config/command_line.hpp"
#include "nshtrainer/config/json_schema.hpp"
#include "target.hpp"

// Each line is an argument, and the name of a `--config` file stands for its text.
void nt::fuzz::check(std::string_view input) {
  using test::Sample;
  static const Value schema = json_schema(schema_of<Sample>());
  static const Value defaults = to_value(Sample{.tags = {"a"}, .others = {test::Square{}}});
  std::vector<std::string> arguments;
  std::istringstream lines{std::string(input)};
  for (std::string line; std::getline(lines, line);) arguments.push_back(line);

  Sample config;
  try {
    const auto read_text = [](const std::filesystem::path& text) {
      return parse_json(text.string());
    };
    config = from_value<Sample>(read_command_line(arguments, schema, defaults, read_text).tree);
  } catch (const ConfigError&) {
    return;
  }
  const std::string saved = to_json(config);
  require(to_json(from_json<Sample>(saved)) == saved, "an accepted config is saved and read back");
}
