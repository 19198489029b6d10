#pragma once

#include <string>
#include <vector>

#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/support/background.hpp"

namespace nt {

class CsvFile;

/// Appends metrics to `metrics.csv`, off the training thread, and writes `hparams.yaml`. On ranks
/// other than 0 it does nothing.
class NT_API CsvLogger final : public Logger {
 public:
  /// Continues the `metrics.csv` in `folder`, if there is one.
  explicit CsvLogger(std::filesystem::path folder, std::string prefix = "",
                     int64_t flush_every_n_steps = 100);
  ~CsvLogger() override;

  /// What is put before each metric's name.
  const std::string& prefix() const { return prefix_; }
  /// The steps between writes.
  int64_t flush_every_n_steps() const { return flush_interval_; }

  std::string name() const override { return "csv"; }
  std::optional<std::filesystem::path> log_dir() const override { return folder_; }
  void log_hyperparams(const Value& hyperparameters) override;
  void log_metrics(const Numbers& metrics, int64_t step) override;
  void save() override;
  Value bookmark() override;
  void rewind(const Value& bookmark) override;

 private:
  void start_flush();

  std::filesystem::path folder_;
  std::string prefix_;
  int64_t flush_interval_;
  int64_t flushed_at_step_ = -1;
  Dict hyperparameters_;
  std::vector<Numbers> unwritten_;
  std::unique_ptr<CsvFile> file_;
  Background writer_;  // Last, so that its job ends before what it uses.
};

/// Logs to a CSV file.
struct NT_API CSVLoggerConfig {
  bool enabled = true;
  int64_t priority = 0;
  std::optional<std::filesystem::path> log_dir;
  std::string prefix;
  int64_t flush_logs_every_n_steps = 100;

  /// Builds the logger.
  std::shared_ptr<Logger> create(const RunSettings& settings) const;
  static void describe(Fields<CSVLoggerConfig>& f);
};

}  // namespace nt
