#include "nshtrainer/loggers/csv.hpp"

#include <sys/stat.h>

#include "helpers.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {
namespace {

class Csv : public ::testing::Test {
 protected:
  std::string content() const { return read_file(file); }

  TempFolder folder;
  std::filesystem::path file = folder.path() / "metrics.csv";
  CsvLogger logger{folder.path()};
};

TEST_F(Csv, OnlyANewColumnRewritesTheFile) {
  const auto log = [&](const Numbers& metrics, int64_t step) {
    logger.log_metrics(metrics, step);
    logger.save();
    struct stat status{};
    stat(file.c_str(), &status);
    return status.st_ino;
  };
  const auto first = log({{"z", 1}}, 0);
  EXPECT_EQ(log({{"z", 0.1}}, 1), first);
  EXPECT_NE(log({{"a", 3}}, 2), first);
  EXPECT_EQ(content(), "a,step,z\n,0,1.0\n,1,0.1\n3.0,2,\n");
}

TEST_F(Csv, DropsAHalfWrittenLastLine) {
  write_file(file, "a,step\n1.0,0\n2.");
  logger.log_metrics({{"a", 3}}, 1);
  logger.save();
  EXPECT_EQ(content(), "a,step\n1.0,0\n3.0,1\n");
}

TEST_F(Csv, ContinuesAFileThatASpreadsheetSaved) {
  write_file(file, "\xEF\xBB\xBFstep,\"b,c\"\r\n0,1\r\n");
  logger.log_metrics({{"b,c", 2}, {"=x", 5}}, 1);
  logger.save();
  EXPECT_EQ(content(), "\"b,c\",'=x,step\n1,,0\n2.0,5.0,1\n");
}

TEST_F(Csv, NoticesWhatAnotherLoggerHasAdded) {
  CsvLogger other(folder.path());
  const auto log = [](CsvLogger& writer, const char* name, int64_t step) {
    writer.log_metrics({{name, 1}}, step);
    writer.save();
  };
  log(logger, "b", 0);
  log(other, "a", 1);
  log(logger, "b", 2);
  log(other, "z", 3);
  log(logger, "c", 4);
  EXPECT_EQ(content(), "a,b,c,step,z\n,1.0,,0,\n1.0,,,1,\n,1.0,,2,\n,,,3,1.0\n,,1.0,4,\n");
}

TEST_F(Csv, WritesWhatABookmarkCountsWithoutBeingSaved) {
  {
    CsvLogger killed(folder.path());
    killed.log_metrics({{"a", 1}}, 0);
    killed.bookmark();
  }
  EXPECT_EQ(content(), "a,step\n1.0,0\n");
}

TEST_F(Csv, RewindsToItsOwnBookmarksOnly) {
  const TempFolder elsewhere;
  logger.log_metrics({{"a", 1}}, 0);
  const Value mark = logger.bookmark();
  logger.log_metrics({{"a", 2}}, 1);
  logger.rewind(CsvLogger(elsewhere.path()).bookmark());
  logger.rewind(mark);
  logger.log_metrics({{"a", 3}}, 1);
  logger.save();
  EXPECT_EQ(content(), "a,step\n1.0,0\n3.0,1\n");
}

}  // namespace
}  // namespace nt::test
