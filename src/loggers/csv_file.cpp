#include "loggers/csv_file.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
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

size_t column_of(const std::vector<std::string>& sorted_columns, const std::string& cell) {
  return std::ranges::lower_bound(sorted_columns, cell) - sorted_columns.begin();
}

// A file's lines. Rows are split one at a time, since all cells at once take many times the memory.
class CsvLines {
 public:
  // A last line without its newline is what a kill leaves, and is dropped.
  explicit CsvLines(const std::filesystem::path& path)
      : content_(std::filesystem::exists(path) ? read_file(path) : "") {
    std::string_view rest = content_;
    if (rest.starts_with("\xEF\xBB\xBF")) rest.remove_prefix(3);
    for (size_t end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      lines_.push_back(rest.substr(0, end));
      rest.remove_prefix(end + 1);
    }
  }
  CsvLines(const CsvLines&) = delete;
  CsvLines& operator=(const CsvLines&) = delete;

  std::vector<std::string> header() const {
    return lines_.empty() ? std::vector<std::string>() : split_cells(lines_.front());
  }
  std::span<const std::string_view> rows() const {
    return std::span(lines_).subspan(lines_.empty() ? 0 : 1);
  }

  // Some of the rows as a file with these columns, among which are all of its own.
  std::string table(const std::vector<std::string>& sorted_columns,
                    std::span<const std::string_view> some_rows) const {
    std::vector<size_t> places;
    for (const std::string& cell : header()) places.push_back(column_of(sorted_columns, cell));
    std::string text = join(sorted_columns, ",") + '\n';
    for (const std::string_view row : some_rows) {
      std::vector<std::string> cells = split_cells(row);
      std::vector<std::string> moved(sorted_columns.size());
      for (size_t i = 0; i < std::min(places.size(), cells.size()); ++i) {
        moved[places[i]] = std::move(cells[i]);
      }
      text += join(moved, ",") + '\n';
    }
    return text;
  }

 private:
  std::string content_;
  std::vector<std::string_view> lines_;
};

}  // namespace

void CsvFile::rewrite(std::set<std::string> names, size_t most_rows) {
  const CsvLines lines(path_);
  std::ranges::move(lines.header(), std::inserter(names, names.end()));
  std::vector columns(names.begin(), names.end());
  const size_t rows = std::min(most_rows, lines.rows().size());
  if (rows < lines.rows().size()) {
    write_file(superseded_path(path_.parent_path(), ".csv"),
               lines.table(columns, lines.rows().subspan(rows)));
  }
  const std::string text = columns.empty() ? "" : lines.table(columns, lines.rows().first(rows));
  if (!text.empty()) write_file(path_, text);
  columns_ = std::move(columns);
  rows_ = static_cast<int64_t>(rows);
  bytes_ = text.size();
}

// Another logger may have added to the file, or a failed write have left half a line.
void CsvFile::catch_up() {
  std::error_code absent;
  if (std::filesystem::file_size(path_, absent) != bytes_) rewrite({});
}

int64_t CsvFile::size() {
  catch_up();
  return rows_;
}

void CsvFile::append(const std::vector<Numbers>& rows) {
  catch_up();
  std::set names(columns_.begin(), columns_.end());
  for (const Numbers& row : rows) {
    for (const auto& item : row) names.insert(header_cell(item.first));
  }
  if (names.size() > columns_.size()) rewrite(std::move(names));
  std::string text;
  for (const Numbers& row : rows) {
    std::vector<std::string> cells(columns_.size());
    for (const auto& [name, value] : row) {
      cells[column_of(columns_, header_cell(name))] = number_cell(name, value);
    }
    text += join(cells, ",") + '\n';
  }
  append_to_file(path_, text);
  rows_ += std::ssize(rows);
  bytes_ += text.size();
}

void CsvFile::keep_first(int64_t rows) {
  if (size() > rows) rewrite({}, rows);
}

}  // namespace nt
