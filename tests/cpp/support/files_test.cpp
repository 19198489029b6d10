#include "nshtrainer/support/files.hpp"

#include "helpers.hpp"

namespace nt::test {

TEST(AtomicFile, LeavesTheOldContentAndNoTemporaryUnlessCommitted) {
  const TempFolder folder;
  write_file(folder.path() / "a", "old");
  AtomicFile(folder.path() / "a").write("new");
  EXPECT_EQ(read_file(folder.path() / "a"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const TempFolder folder;
  EXPECT_THAT(error_of<IoError>([&] { read_file(folder.path() / "absent"); }),
              AllOf(HasSubstr("absent"), HasSubstr("No such file")));
}

TEST(Files, UsersTextCannotNameAnotherFolder) {
  EXPECT_EQ(safe_file_name("../x"), ".._x");
  EXPECT_EQ(safe_file_name(".."), "__");
  EXPECT_EQ(safe_file_name("val/loss\n"), "val_loss_");
}

}  // namespace nt::test
