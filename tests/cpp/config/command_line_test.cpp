#include "nshtrainer/config/command_line.hpp"

#include "config/sample.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {
namespace {

std::optional<Sample> run_with(std::vector<const char*> arguments, const Sample& defaults = {}) {
  arguments.insert(arguments.begin(), "bin/train");
  return parse_command_line(static_cast<int>(arguments.size()), arguments.data(), defaults);
}

std::string refusal_of(const std::vector<const char*>& arguments) {
  return error_of<ConfigError>([&] { run_with(arguments); });
}

TEST(CommandLine, LaysOverridesOverFilesOverDefaults) {
  const TempFolder folder;
  const std::string first = folder.path() / "first.json";
  const std::string second = folder.path() / "second.json";
  write_file(first, R"({"epochs": 2, "lr": 0.2, "shape": {"width": 2}})");
  write_file(second, R"({"lr": 0.3, "mode": "max"})");
  const std::string option = "--config=" + second;
  EXPECT_EQ(run_with({"mode=min", "--config", first.c_str(), option.c_str()},
                     {.debug = true, .token = "t", .shape = Strip{.length = 5}}),
            (Sample{.epochs = 2,
                    .lr = 0.3,
                    .debug = true,
                    .token = "t",
                    .shape = Strip{.length = 5, .width = 2}}));
}

TEST(CommandLine, ReadsEachValueAsItsFieldsType) {
  EXPECT_EQ(run_with({"id=0123", "lr=1e-3", "debug=True", "limit=.5", "tags=[a, 7]", "root=2024",
                      "betas.1=0.5", "max_time=00:10:00", "meta.n=3", "meta.0=a=b"}),
            (Sample{.id = "0123",
                    .lr = 1e-3,
                    .debug = true,
                    .limit = 0.5,
                    .betas = {0.9, 0.5},
                    .tags = {"a", "7"},
                    .root = "2024",
                    .max_time = std::chrono::minutes(10),
                    .meta = {{"n", 3}, {"0", "a=b"}}}));
  EXPECT_EQ(run_with({"id=null", "lr=inf", "max_time=90"}, {.id = "x"}),
            (Sample{.lr = kInfinity, .max_time = Duration(90)}));
}

TEST(CommandLine, StartsAfreshWhenANameChangesInEitherOrder) {
  const Sample expected{.shape = Strip{.length = 4}};
  EXPECT_EQ(run_with({"shape.name=strip", "shape.length=4"}), expected);
  EXPECT_EQ(run_with({"shape.length=4", "shape.name=strip"}), expected);
  EXPECT_EQ(run_with({"shape.name=square"}), Sample{});
}

TEST(CommandLine, EditsItemsOfLists) {
  const Sample expected{.others = {Square{.side = 3}}};
  EXPECT_EQ(run_with({"others[0].side=3"}, {.others = {Square{}}}), expected);
  EXPECT_EQ(run_with({R"(others=[{"name": "square"}])", "others.0.side=3"}), expected);
  EXPECT_EQ(refusal_of({"others.0.side=3"}), "others[0]: no such item; the list has 0");
}

TEST(CommandLine, NamesWhatIsWrong) {
  EXPECT_EQ(refusal_of({"shape.sid=3"}),
            "invalid Sample in the command line:\n"
            "  shape.sid: unknown field; did you mean \"side\"?");
  EXPECT_THAT(refusal_of({"lr=abc"}), HasSubstr(R"(lr: expected a number, got "abc")"));
  EXPECT_THAT(refusal_of({"--confg", "a.json"}), HasSubstr(R"(did you mean "--config"?)"));
  EXPECT_THAT(refusal_of({"--lr=3"}), HasSubstr("without dashes"));
  EXPECT_THAT(refusal_of({"--config"}), HasSubstr("needs a file"));
  EXPECT_THAT(refusal_of({"--config", "run.yaml"}), HasSubstr("from JSON"));
  EXPECT_THAT(refusal_of({"run.json"}), HasSubstr("expected key.path=value"));
  EXPECT_THAT(refusal_of({"shape..side=1"}), HasSubstr("expected key.path=value"));
}

TEST(CommandLine, RefusesAKeyThatCouldNotBeSaved) {
  EXPECT_THAT(refusal_of({"meta.\xa5=1", "meta.\xa7=2"}), HasSubstr("not UTF-8"));
}

TEST(CommandLine, PrintsAConfigThatLoadsBackWithoutItsSecret) {
  const Captured captured;
  EXPECT_EQ(run_with({"--print-config", "epochs=7", "token=hunter2"}), std::nullopt);
  EXPECT_EQ(from_json<Sample>(captured.output), Sample{.epochs = 7});
}

TEST(CommandLine, HelpsWithTheFieldsThatTheOtherArgumentsSelect) {
  const Captured captured;
  EXPECT_EQ(run_with({"shape.name=strip", "token=hunter2", "--help"}), std::nullopt);
  EXPECT_THAT(captured.output, AllOf(HasSubstr("usage: train "), HasSubstr("A sample run."),
                                     HasSubstr("  epochs=1  (integer)\n      How many passes.\n"),
                                     HasSubstr(R"(  shape.name="strip"  ("square" | "strip")"),
                                     HasSubstr("  shape.length  (number, required)\n"),
                                     Not(HasSubstr("shape.side")), Not(HasSubstr("hunter"))));
}

TEST(CommandLine, HelpsWithTheClassesInAMappingAndHidesTheirSecrets) {
  const Captured captured;
  const std::array arguments = {"train", "--help"};
  parse_command_line(2, arguments.data(),
                     Collection{.named = {{"a", Strip{.length = 2, .key = "hunter2"}}}});
  EXPECT_THAT(captured.output, AllOf(HasSubstr("  named.a.length=2.0"), Not(HasSubstr("hunter"))));
}

}  // namespace
}  // namespace nt::test
