#include <cmath>

#include "config/sample.hpp"
#include "nshtrainer/config/json_schema.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {
namespace {

class ConfigFile : public ::testing::Test {
 protected:
  Sample load(std::string_view content) {
    write_file(path_, content);
    return from_json_file<Sample>(path_);
  }

  void expect_refused(std::string_view content, const std::string& cause) {
    EXPECT_THAT(error_of<ConfigError>([&] { load(content); }),
                AllOf(HasSubstr(path_.string()), HasSubstr(cause)));
  }

  TempFolder folder_;
  std::filesystem::path path_ = folder_.path() / "run.json";
};

TEST_F(ConfigFile, KeepsEveryKindOfField) {
  const Sample sample{.id = "NaN",
                      .epochs = 1LL << 60U,
                      .lr = kInfinity,
                      .limit = 0.1 + 0.2,
                      .tags = {"café", "a\"b\n"},
                      .root = "/data/my run",
                      .max_time = std::chrono::milliseconds(1500),
                      .meta = {{"best", -kInfinity}, {"last", std::nan("")}, {"ids", List{1, "a"}}},
                      .others = {Strip{.length = 3}, Square{}}};
  EXPECT_EQ(load(to_json(sample)), sample);
  EXPECT_NE(load(to_json(sample)), Sample{});
}

TEST_F(ConfigFile, LeavesSecretsOutAtAnyDepth) {
  const Sample sample{.token = "hunter2", .others = {Strip{.length = 3, .key = "hunter3"}}};
  EXPECT_THAT(to_json(sample), Not(HasSubstr("hunter")));
  EXPECT_THAT(format_yaml(to_public_value(sample)), Not(HasSubstr("hunter")));
  EXPECT_EQ(validated(sample).token, "hunter2");
}

TEST_F(ConfigFile, ReadsFilesAsPeopleSaveThem) {
  EXPECT_EQ(load("\xEF\xBB\xBF// my run\r\n{\"$schema\": \"s.json\",\r\n"
                 "\t\"lr\": 1E-3, /* why not */ \"tags\": [\"caf\\u00e9\"]}\r\n"),
            (Sample{.lr = 0.001, .tags = {"café"}}));
}

TEST_F(ConfigFile, NamesTheFileAndTheCause) {
  expect_refused("", "it is empty");
  expect_refused("[]", "expected the fields of Sample, got a list");
  expect_refused(R"({"shape": {"side": 1, "side": 2}})", "shape.side: repeated key");
  expect_refused("{\n\"lr\": 1,\n}", "line 3");
  expect_refused(R"({"lr": -Infinity})", R"(write "Infinity" and "NaN" in quotes)");
  expect_refused(R"({"epochs": 0})", "epochs: expected at least 1, got 0");
  expect_refused("{\"id\": \"caf\xE9\"}", "UTF-8");
  expect_refused(std::string_view("{\0}\0", 4), "not UTF-8");
  EXPECT_THAT(error_of<IoError>([&] { read_json_file(folder_.path() / "absent.json"); }),
              HasSubstr("absent.json: No such file"));
  EXPECT_THAT(error_of<IoError>([&] { read_json_file(folder_.path()); }), HasSubstr("directory"));
}

TEST_F(ConfigFile, DoesNotQuoteASecretInASyntaxError) {
  EXPECT_THAT(error_of([&] { load("{\"token\": \"hunter2\n}"); }), Not(HasSubstr("hunter")));
}

TEST_F(ConfigFile, RefusesHugeAndDeepInput) {
  expect_refused(std::string(kMaxConfigBytes + 1, ' '), "larger than 16 MB");
  expect_refused(std::string(100000, '['), "nested deeper than 100");
  EXPECT_NO_THROW(parse_json(std::string(100, '[') + std::string(100, ']')));
}

TEST(JsonSchema, CarriesTypesBoundsDocsAndRegisteredClasses) {
  const Value schema = json_schema<Sample>();
  EXPECT_EQ(schema.at("properties").at("epochs"),
            parse_json(R"({"type": "integer", "minimum": 1, "description": "How many passes.",
                           "default": 1})"));
  EXPECT_EQ(schema.at("properties").at("shape").at("anyOf").as_list().at(1).at("$ref"),
            "#/$defs/Strip");
  EXPECT_THAT(schema.at("$defs").at("Strip").at("required").as_list(), ElementsAre("length"));
  EXPECT_EQ(schema.at("additionalProperties"), false);
}

}  // namespace
}  // namespace nt::test
