#include <cmath>

#include "checkpoint/fixtures.hpp"

namespace nt::test {
namespace {

void save_now(int64_t step, const fs::path& path, CheckpointMetadata metadata = {}) {
  CheckpointStore().save(state_at(step), {{path}}, std::move(metadata));
}

}  // namespace

TEST(Metadata, KeepsMetricsThatJsonCannotHold) {
  const TempFolder folder;
  save_now(1, folder.path() / "loss0.5.ckpt", {.metrics = {{"a", NAN}, {"b", -INFINITY}}});
  const auto metadata = CheckpointMetadata::from_file(folder.path() / "loss0.5.metadata.json");
  EXPECT_TRUE(std::isnan(*metadata.metric("a")));
  EXPECT_EQ(metadata.metric("b"), -INFINITY);
  EXPECT_EQ(metadata.metric("c"), std::nullopt);
}

TEST(CheckpointFiles, AFileThatIsNotTheOneInItsMetadataIsRefusedThroughALinkToo) {
  const TempFolder folder;
  save_now(1, folder.path() / "a.ckpt");
  link_checkpoint(folder.path() / "a.ckpt", folder.path() / "last.ckpt", false);
  write_file(folder.path() / "a.ckpt", file_bytes(state_at(2)));
  EXPECT_THAT(error_of<IoError>([&] { load_checkpoint(folder.path() / "last.ckpt"); }),
              AllOf(HasSubstr("last.ckpt"), HasSubstr("SHA-256")));
}

TEST(CheckpointFiles, MetadataOfAnotherFileOfTheSameStemIsLeftAlone) {
  const TempFolder folder;
  save_now(1, folder.path() / "model.ckpt");
  CheckpointStore().save(state_at(2), {{folder.path() / "model.pt"}});
  EXPECT_EQ(step_in(folder.path() / "model.pt"), 2);
  remove_checkpoint(folder.path() / "model.pt");
  EXPECT_TRUE(verify_checkpoint(folder.path() / "model.ckpt"));
}

TEST(CheckpointFiles, LinksAndListsSurviveAMove) {
  const TempFolder folder;
  save_now(1, folder.path() / "old/last/a.ckpt", {.run_id = "r"});
  link_checkpoint(folder.path() / "old/last/a.ckpt", folder.path() / "old/last.ckpt");
  fs::rename(folder.path() / "old", folder.path() / "new");
  EXPECT_EQ(fs::read_symlink(folder.path() / "new/last.metadata.json"), "last/a.metadata.json");
  EXPECT_EQ(step_in(folder.path() / "new/last.ckpt"), 1);
  EXPECT_TRUE(list_checkpoints(folder.path() / "new").empty());
  const auto listed = list_checkpoints(folder.path() / "new/last");
  ASSERT_EQ(listed.size(), 1);
  EXPECT_EQ(listed[0].path, folder.path() / "new/last/a.ckpt");
  EXPECT_EQ(listed[0].metadata->run_id, "r");
}

TEST(CheckpointFiles, ListingWarnsOfDamagedAndOrphanedMetadata) {
  const TempFolder folder;
  const Captured captured;
  save_now(1, folder.path() / "gone.ckpt");
  remove_checkpoint(folder.path() / "gone.ckpt", false);
  write_file(folder.path() / "cut.metadata.json", "{");
  EXPECT_TRUE(list_checkpoints(folder.path()).empty());
  EXPECT_EQ(captured.warnings.size(), 2);
}

TEST(CheckpointFiles, ALinkReplacesADanglingOneButNeverItsOwnTarget) {
  const TempFolder folder;
  const fs::path file = folder.path() / "a.ckpt";
  const fs::path link = folder.path() / "last.ckpt";
  save_now(1, file);
  fs::create_symlink("absent", link);
  EXPECT_THAT(error_of<IoError>([&] { link_checkpoint(file, link, true, false); }),
              HasSubstr("exists"));
  link_checkpoint(file, link);
  link_checkpoint(file, file);
  link_checkpoint(/*file=*/folder.path() / "last.ckpt", /*link=*/folder.path() / "a.ckpt");
  EXPECT_EQ(step_in(link), 1);
  remove_checkpoint(link);
  EXPECT_THAT(names_in(folder.path()), ElementsAre("a.ckpt", "a.metadata.json"));
}

}  // namespace nt::test
