#include "config/sample.hpp"
#include "nshtrainer/config/command_line.hpp"
#include "nshtrainer/config/json_schema.hpp"
#include "random_values.hpp"

namespace nt::test {
namespace {

Shape random_shape(RandomValues& random) {
  const auto length = static_cast<double>(1 + random.below(1000)) / 7;
  if (random.flag()) return Square{.side = length};
  return Strip{.length = length, .width = length / 3};
}

Sample random_sample(RandomValues& random) {
  // Where a field has no type, the bare text "NaN" is how JSON spells that number.
  const std::string note = "note " + random.text();
  Sample sample{.epochs = 1 + random.below(INT64_MAX),
                .lr = random.real(),
                .debug = random.flag(),
                .mode = random.flag() ? "min" : "max",
                .root = "runs/" + random.text(),
                .meta = {{random.text(), List{random.integer(), random.real(), note, nullptr}}},
                .shape = random_shape(random)};
  if (random.flag()) sample.id = random.text();
  if (random.flag()) sample.max_time = std::chrono::milliseconds(random.below(1'000'000'000));
  sample.limit = random.integer();
  if (random.flag()) sample.limit = static_cast<double>(random.below(3));
  while (random.flag()) sample.tags.push_back(random.text());
  while (random.flag()) sample.others.push_back(random_shape(random));
  return sample;
}

// A count of 1 and a fraction of 1.0 are equal as values, and mean different things.
void expect_same_sample(const Sample& actual, const Sample& expected) {
  EXPECT_TRUE(actual == expected) << to_json(actual) << to_json(expected);
  EXPECT_EQ(actual.limit, expected.limit);
}

TEST(RandomConfigs, SurviveJson) {
  RandomValues random(1);
  for (int i = 0; i < 300; ++i) {
    const Sample sample = random_sample(random);
    expect_same_sample(from_json<Sample>(to_json(sample)), sample);
  }
}

TEST(RandomConfigs, SurviveBeingSpeltAsOverrides) {
  const Value schema = json_schema(schema_of<Sample>());
  RandomValues random(2);
  for (int i = 0; i < 300; ++i) {
    const Sample sample = random_sample(random);
    const Value fields = to_value(sample);
    std::vector<std::string> arguments;
    for (const auto& [key, value] : fields.as_dict()) {
      arguments.push_back(key.as_string() + '=' + format_json(value, -1));
    }
    const Value tree = read_command_line(arguments, schema, to_value(Sample{}), {}).tree;
    expect_same_sample(from_value<Sample>(tree), sample);
  }
}

}  // namespace
}  // namespace nt::test
