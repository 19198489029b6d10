#include "nshtrainer/support/text.hpp"

#include "helpers.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt::test {

TEST(Text, NumbersReadBackExactly) {
  EXPECT_EQ(format_exact(3), "3.0");
  EXPECT_EQ(format_exact(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(format_count(999'960), "1.0 M");
  EXPECT_EQ(format_clock(3725), "1:02:05");
}

TEST(Text, SuggestsANearNameOrListsThemAll) {
  EXPECT_EQ(suggest("patiance", {"mode", "patience"}), R"(did you mean "patience"?)");
  EXPECT_EQ(suggest("zzzzzz", {"mode", "patience"}), "the known ones are mode, patience");
}

TEST(Text, TablesAlignByCharactersNotBytes) {
  EXPECT_EQ(format_table({{"name", "n"}, {"é", "10"}}), "name   n\n────  ──\né     10");
}

TEST(Durations, ReadIsoAndClockForms) {
  EXPECT_EQ(parse_duration("P1DT2H3M4.5S"), Duration(93784.5));
  EXPECT_EQ(parse_duration("01:02:03:04"), Duration(93784));
  EXPECT_EQ(parse_duration(format_duration(Duration(100))), Duration(100));
  for (const char* text : {"", "P", "PT", "PT5", "1:2", "1:2:3:", "1:2:3:4:5", "PT-1S"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
}

TEST(Durations, AreNeverInfinite) {
  EXPECT_EQ(parse_duration('P' + std::string(308, '9') + 'D'), std::nullopt);
}

}  // namespace nt::test
