#include "loggers/csv_file.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "loggers/superseded.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

// A leading apostrophe keeps a spreadsheet from running the name as a formula.
std::string header_cell(const std::string& name) {
  std::string cell = printable(name);
  const size_t first = cell.find_first_not_of(' ');
  if (first != std::string::npos && cell.find_first_of("=+-@") == first) cell.insert(0, "'");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string number_cell(const std::string& name, double value) {
  const bool counter = name == "step" || name == "epoch" || name.ends_with("-epoch");
  return counter && value == std::trunc(value) ? format_number(value, ".0f") : format_exact(value);
}

std::vector<std::string> split_cells(std::string_view line) {
  std::vector<std::string> cells(1);
  bool quoted = false;
  for (const char c : line) {
    quoted = quoted != (c == '"');
    if (c == ',' && !quoted) {
      cells.emplace_back();
    } else if (c != '\r') {
      cells.back() += c;
    }
  }
  return cells;
}

std::string table_text(const std::vector<std::string>& columns,
                       std::span<const std::vector<std::string>> rows) {
  std::string text = join(columns, ",") + '\n';
  for (const auto& row : rows) text += join(row, ",") + '\n';
  return text;
}

size_t column_of(const std::vector<std::string>& sorted_columns, const std::string& cell) {
  return std::ranges::lower_bound(sorted_columns, cell) - sorted_columns.begin();
}

}  // namespace

// A last line without its newline is what a kill leaves, and is dropped.
std::vector<CsvFile::Cells> CsvFile::read_rows() {
  if (!std::filesystem::exists(path_)) return {};
  const std::string content = read_file(path_);
  std::string_view rest = content;
  if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
  std::vector<Cells> lines;
  for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    lines.push_back(split_cells(rest.substr(0, end)));
    rest.remove_prefix(end + 1);
  }
  if (lines.empty()) return {};
  columns_ = std::move(lines.front());
  lines.erase(lines.begin());
  return lines;
}

void CsvFile::rewrite(const Cells& columns, const std::vector<Cells>& rows) {
  std::vector<size_t> places(columns_.size());
  std::ranges::transform(columns_, places.begin(),
                         [&](const std::string& cell) { return column_of(columns, cell); });
  std::vector<Cells> moved(rows.size(), Cells(columns.size()));
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < std::min(places.size(), rows[row].size()); ++i) {
      moved[row][places[i]] = rows[row][i];
    }
  }
  write_file(path_, table_text(columns, moved));
  columns_ = columns;
  rows_ = std::ssize(rows);
}

void CsvFile::open() {
  if (opened_) return;
  const std::vector<Cells> rows = read_rows();
  const std::set sorted(columns_.begin(), columns_.end());
  if (!sorted.empty()) rewrite({sorted.begin(), sorted.end()}, rows);
  opened_ = true;
}

int64_t CsvFile::size() {
  open();
  return rows_;
}

void CsvFile::append(const std::vector<Numbers>& rows) {
  if (rows.empty()) return;
  open();
  std::set columns(columns_.begin(), columns_.end());
  for (const Numbers& row : rows) {
    for (const auto& item : row) columns.insert(header_cell(item.first));
  }
  if (columns.size() > columns_.size() || !std::filesystem::exists(path_)) {
    rewrite({columns.begin(), columns.end()}, read_rows());
  }
  std::string text;
  for (const Numbers& row : rows) {
    Cells cells(columns_.size());
    for (const auto& [name, value] : row) {
      cells[column_of(columns_, header_cell(name))] = number_cell(name, value);
    }
    text += join(cells, ",") + '\n';
  }
  // After a failed write the file may end in half a line, so it is read again before the next.
  opened_ = false;
  append_to_file(path_, text);
  opened_ = true;
  rows_ += std::ssize(rows);
}

void CsvFile::keep_first(int64_t rows) {
  if (size() <= rows) return;
  std::vector<Cells> all = read_rows();
  write_file(superseded_path(path_.parent_path(), ".csv"),
             table_text(columns_, std::span(all).subspan(rows)));
  all.resize(rows);
  rewrite(columns_, all);
}

}  // namespace nt
