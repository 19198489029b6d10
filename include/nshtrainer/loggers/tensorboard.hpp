#pragma once

#include <string>
#include <vector>

#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/support/background.hpp"

namespace at {
class Tensor;
}

namespace nt {

class EventFile;

/// Appends to a TensorBoard event file, off the training thread, and writes `hparams.yaml`. On
/// ranks other than 0 it does nothing.
class NT_API TensorBoardLogger final : public Logger {
 public:
  /// Continues the log in `folder`, if there is one.
  explicit TensorBoardLogger(std::filesystem::path folder, std::string prefix = "",
                             bool default_hp_metric = true);
  ~TensorBoardLogger() override;

  /// The first of these loggers that writes for TensorBoard, or null.
  static TensorBoardLogger* among(const std::vector<std::shared_ptr<Logger>>& loggers);

  /// What is put before each metric's name.
  const std::string& prefix() const { return prefix_; }
  /// Whether the hyperparameters get a placeholder metric.
  bool default_hp_metric() const { return default_hp_metric_; }

  std::string name() const override { return "tensorboard"; }
  std::optional<std::filesystem::path> log_dir() const override { return folder_; }
  void log_hyperparams(const Value& hyperparameters) override;
  void log_metrics(const Numbers& metrics, int64_t step) override;
  void save() override;
  Value bookmark() override;
  void rewind(const Value& bookmark) override;

  /// Records Markdown text.
  void log_text(std::string_view name, std::string_view markdown, int64_t step);
  /// Records the distribution of a tensor's finite values; throws a UsageError if it has none.
  void log_histogram(std::string_view name, const at::Tensor& values, int64_t step);
  /// Records one of TensorBoard's `Event` messages that other code has serialized.
  void log_event(std::string_view event);

 private:
  std::string tag_of(std::string_view name) const;
  void add_hyperparameters();

  std::filesystem::path folder_;
  std::string prefix_;
  bool default_hp_metric_;
  Dict hyperparameters_;
  bool hyperparameters_due_ = false;
  std::unique_ptr<EventFile> file_;
  Background yaml_writer_;
};

/// Logs to an event file for TensorBoard.
struct NT_API TensorboardLoggerConfig {
  bool enabled = true;
  int64_t priority = 2;
  std::optional<std::filesystem::path> log_dir;
  bool log_graph = false;
  bool default_hp_metric = true;
  std::string prefix;

  /// Builds the logger; throws a UsageError for `log_graph`, which needs Python.
  std::shared_ptr<Logger> create(const RunSettings& settings) const;
  static void describe(Fields<TensorboardLoggerConfig>& f);
};

}  // namespace nt
