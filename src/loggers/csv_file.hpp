#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "nshtrainer/core/logger.hpp"

namespace nt {

/// A table of numbers with sorted columns. Only a new column makes it rewrite the file.
class CsvFile {
 public:
  explicit CsvFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Adds one row or more.
  void append(const std::vector<Numbers>& rows);
  /// The number of rows.
  int64_t size();
  /// Moves all but the first `rows` rows to a file beside this one.
  void keep_first(int64_t rows);

 private:
  void catch_up();
  void rewrite(std::set<std::string> names, size_t most_rows = SIZE_MAX);

  std::filesystem::path path_;
  std::vector<std::string> columns_;  // As they stand in the file, quotes included.
  int64_t rows_ = 0;
  uintmax_t bytes_ = 0;
};

}  // namespace nt
