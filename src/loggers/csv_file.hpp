#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "nshtrainer/core/logger.hpp"

namespace nt {

/// A table of numbers with sorted columns. Only a new column makes it rewrite the file.
class CsvFile {
 public:
  explicit CsvFile(std::filesystem::path path) : path_(std::move(path)) {}

  /// Adds rows.
  void append(const std::vector<Numbers>& rows);
  /// The number of rows.
  int64_t size();
  /// Moves all but the first `rows` rows to a file beside this one.
  void keep_first(int64_t rows);

 private:
  using Cells = std::vector<std::string>;

  void open();
  std::vector<Cells> read_rows();
  void rewrite(const Cells& columns, const std::vector<Cells>& rows);

  std::filesystem::path path_;
  bool opened_ = false;
  Cells columns_;  // As they stand in the file, quotes included.
  int64_t rows_ = 0;
};

}  // namespace nt
