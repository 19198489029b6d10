#include "nshtrainer/loggers/csv.hpp"

#include "loggers/csv_file.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/rank.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

CsvLogger::CsvLogger(std::filesystem::path folder, std::string prefix, int64_t flush_every_n_steps)
    : folder_(std::move(folder)),
      prefix_(std::move(prefix)),
      flush_interval_(flush_every_n_steps),
      file_(std::make_unique<CsvFile>(folder_ / "metrics.csv")) {}

CsvLogger::~CsvLogger() = default;

void CsvLogger::log_hyperparams(const Value& hyperparameters) {
  if (process_rank() != 0) return;
  hyperparameters_.update(hyperparameters.as_dict());
  writer_.start([this, tree = Value(hyperparameters_)] {
    write_file(folder_ / "hparams.yaml", format_yaml(tree));
  });
}

void CsvLogger::log_metrics(const Numbers& metrics, int64_t step) {
  if (process_rank() != 0) return;
  Numbers& row = unwritten_.emplace_back();
  for (const auto& [name, value] : metrics) {
    row[prefix_.empty() ? name : concat(prefix_, '-', name)] = value;
  }
  row["step"] = static_cast<double>(step);
  if (std::abs(step - flushed_at_step_) >= flush_interval_ && !writer_.busy()) {
    flushed_at_step_ = step;
    start_flush();
  }
}

void CsvLogger::start_flush() {
  writer_.wait();
  if (unwritten_.empty()) return;
  writer_.start([this, rows = std::exchange(unwritten_, {})] { file_->append(rows); });
}

void CsvLogger::save() {
  if (process_rank() != 0) return;
  start_flush();
  writer_.wait();
}

// What a checkpoint counts must not be lost to a kill, so it is sent on its way.
Value CsvLogger::bookmark() {
  if (process_rank() != 0) return {};
  writer_.wait();
  const int64_t rows = file_->size() + std::ssize(unwritten_);
  start_flush();
  return Dict{{"log", folder_.filename().string()}, {"rows", rows}};
}

void CsvLogger::rewind(const Value& bookmark) {
  if (process_rank() != 0 || bookmark.at("log") != folder_.filename().string()) return;
  writer_.wait();
  const int64_t rows = std::max<int64_t>(bookmark.at("rows").as_int(), 0);
  unwritten_.resize(std::clamp<int64_t>(rows - file_->size(), 0, std::ssize(unwritten_)));
  file_->keep_first(rows);
}

std::shared_ptr<Logger> CSVLoggerConfig::create(const RunSettings& settings) const {
  return std::make_shared<CsvLogger>(logger_folder(log_dir, "csv", settings), prefix,
                                     flush_logs_every_n_steps);
}

void CSVLoggerConfig::describe(Fields<CSVLoggerConfig>& f) {
  using T = CSVLoggerConfig;
  f.tag("csv");
  f.doc("Logs to a CSV file.");
  describe_logger(f);
  f.add("prefix", &T::prefix, "Put, with a hyphen, before each metric's name.");
  f.add("flush_logs_every_n_steps", &T::flush_logs_every_n_steps, "Steps between writes.")
      .at_least(1);
}

}  // namespace nt
