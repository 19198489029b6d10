#include "config/sample.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::test {
namespace {

using nt::operator==;

std::string complaints_about(std::string_view json) {
  return error_of<ConfigError>([&] { from_json<Sample>(json); });
}

TEST(Validation, ListsEveryProblemWithItsPathAndTheNearestName) {
  EXPECT_EQ(complaints_about(R"({"epocs": 2, "lr": "abc", "mode": "up", "betas": [0.5, 1],
                                 "others": [{"name": "square", "side": 0}, {"name": "sqare"},
                                            {"name": "strip"}]})"),
            R"(invalid Sample:
  epocs: unknown field; did you mean "epochs"?
  lr: expected a number, got "abc"
  mode: expected "min" or "max", got "up"
  betas: expected less than 1, got 1.0
  others[0].side: expected more than 0, got 0.0
  others[1].name: unknown shape "sqare"; did you mean "square"?
  others[2].length: missing; expected a number)");
}

TEST(Validation, ConvertsOnlyWhereNothingIsLost) {
  const auto sample = from_json<Sample>(R"({"lr": 3, "epochs": 1e3, "max_time": "01:00:00:30"})");
  EXPECT_EQ(sample.lr, 3.0);
  EXPECT_EQ(sample.epochs, 1000);
  EXPECT_EQ(sample.max_time, Duration(86430));
  for (const char* epochs : {"2.5", "true", "\"3\"", "null", "18446744073709551615"}) {
    EXPECT_THAT(complaints_about(concat(R"({"epochs": )", epochs, '}')),
                HasSubstr("epochs: expected an integer"));
  }
}

TEST(Validation, KeepsACountApartFromAFraction) {
  EXPECT_EQ(from_json<Sample>(R"({"limit": 1})").limit.index(), 0);
  EXPECT_EQ(from_json<Sample>(to_json(Sample{.limit = 1.0})).limit.index(), 1);
}

TEST(Validation, ChecksConfigsBuiltInCode) {
  EXPECT_THAT(error_of([] { validated(Sample{.shape = Strip{}}); }),
              HasSubstr("shape.length: missing"));
  EXPECT_THAT(error_of([] { validated(Sample{.shape = Strip{.length = 1, .width = 2}}); }),
              HasSubstr("shape: width exceeds length"));
}

TEST(Validation, NeverGuessesWhichClassOfAUnionIsMeant) {
  EXPECT_THAT(error_of([] { from_json<Collection>(R"({"either": {}})"); }),
              HasSubstr(R"(either.name: missing; expected "square" or "strip")"));
  EXPECT_THAT(error_of([] { from_json<Collection>(R"({"either": {"name": "disc"}})"); }),
              HasSubstr(R"(either.name: expected "square" or "strip", got "disc")"));
}

TEST(Validation, AppliesBoundsInsideAMapping) {
  EXPECT_THAT(error_of([] { from_json<Collection>(R"({"weights": {"a": 1, "b": -1}})"); }),
              HasSubstr("weights.b: expected at least 0"));
}

TEST(Validation, StopsListingAfterAHundredProblems) {
  const std::string message = error_of([] { from_value<Sample>(Dict{{"tags", List(5000, 1)}}); });
  EXPECT_THAT(message, AllOf(HasSubstr("tags[99]"), Not(HasSubstr("tags[100]"))));
}

struct Triangle {
  double base = 2;
  double height = 3;
  double area() const { return base * height / 2; }
  static void describe(Fields<Triangle>& f) {
    f.tag("triangle");
    f.add("base", &Triangle::base, "The base.");
    f.add("height", &Triangle::height, "The height.");
  }
};

struct Impostor {
  static double area() { return 0; }
  static void describe(Fields<Impostor>& f) { f.tag("square"); }
};

namespace other {

struct Square {
  static double area() { return 0; }
  static void describe(Fields<Square>& f) { f.tag("square"); }
};

}  // namespace other

TEST(Registries, TakeAClassAfterTheirOwnerWasUsedAndKeepItThroughAFile) {
  const TempFolder folder;
  const auto path = folder.path() / "run.json";
  write_file(path, R"({"shape": {"name": "triangle", "base": 4}})");
  EXPECT_THAT(error_of([&] { from_json_file<Sample>(path); }), HasSubstr("unknown shape"));

  Shape::register_class<Triangle>();
  const auto sample = from_json_file<Sample>(path);
  EXPECT_EQ(sample.shape->area(), 6);
  write_file(path, to_json(sample));
  EXPECT_EQ(*from_json_file<Sample>(path).shape.get_if<Triangle>(), Triangle{.base = 4});
}

TEST(Registries, RefuseASecondClassWithTheSameName) {
  EXPECT_THAT(error_of<UsageError>(Shape::register_class<Impostor>),
              HasSubstr(R"(Impostor cannot be the shape named "square")"));
  EXPECT_THAT(error_of<UsageError>(Shape::register_class<other::Square>),
              HasSubstr("another class"));
}

}  // namespace
}  // namespace nt::test
