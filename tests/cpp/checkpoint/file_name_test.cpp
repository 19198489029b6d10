#include "nshtrainer/checkpoint/file_name.hpp"

#include "helpers.hpp"

namespace nt::test {

TEST(FileNames, TakeAFormatBesideAValueThatIsNoNumber) {
  EXPECT_EQ(format_file_name("{flag:02d}", {{"flag", true}}), "true");
}

TEST(FileNames, RefuseAWidthThatWouldFillTheMemory) {
  for (const char* pattern : {"{epoch:999999999}", "{epoch:.999999999f}"}) {
    EXPECT_THAT(error_of<UsageError>([&] { format_file_name(pattern, {{"epoch", 1}}); }),
                HasSubstr("too many digits"));
  }
}

}  // namespace nt::test
