#include "helpers.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/hash.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/subprocess.hpp"
#include "nshtrainer/support/temporary.hpp"

namespace nt::test {

using namespace std::chrono_literals;

TEST(Hash, GivesThePublishedCheckValues) {
  Sha256 hash;
  hash.update("a");
  hash.update("bc");
  EXPECT_EQ(hash.finish(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(zip_crc32("123456789"), 0xcbf43926);
}

TEST(Subprocess, PassesArgumentsAsTheyAre) {
  EXPECT_EQ(Subprocess({"echo", "$HOME; *"}).output(Clock::now() + 60s), "$HOME; *\n");
}

TEST(Subprocess, GivesNothingForAProgramThatFailsIsAbsentOrIsLate) {
  EXPECT_EQ(Subprocess({"false"}).output(Clock::now() + 60s), std::nullopt);
  EXPECT_EQ(Subprocess({"/absent/program"}).output(Clock::now() + 60s), std::nullopt);
  EXPECT_EQ(Subprocess({"sleep", "1000"}).output(Clock::now() + 10ms), std::nullopt);
}

TEST(Temporaries, OfAnotherMachineGoOnlyWhenLongUntouched) {
  const TempFolder folder;
  const auto own = temporary_beside(folder.path() / "a");
  const auto fresh = folder.path() / ".nshtrainer-0-1-0.tmp";
  const auto old = folder.path() / ".nshtrainer-0-1-1.tmp";
  const auto users = folder.path() / "notes.tmp";
  for (const auto& path : {own, fresh, old, users}) {
    write_file(path, "");
    if (path != fresh) last_write_time(path, last_write_time(path) - 2h);
  }
  remove_stale_temporaries(folder.path());
  EXPECT_TRUE(exists(own) && exists(fresh) && exists(users));
  EXPECT_FALSE(exists(old));
}

TEST(Links, ALinkToAFolderIsReplacedAndNotEntered) {
  const TempFolder folder;
  symlink_or_copy(ensure_folder(folder.path() / "a"), folder.path() / "link");
  symlink_or_copy(ensure_folder(folder.path() / "b"), folder.path() / "link");
  EXPECT_EQ(read_symlink(folder.path() / "link"), "b");
  EXPECT_TRUE(is_empty(folder.path() / "a"));
}

}  // namespace nt::test
