#include "nshtrainer/loggers/tensorboard.hpp"

#include <ATen/core/Tensor.h>

#include "loggers/event_file.hpp"
#include "loggers/events.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/rank.hpp"

namespace nt {

TensorBoardLogger::TensorBoardLogger(std::filesystem::path folder, std::string prefix,
                                     bool default_hp_metric)
    : folder_(std::move(folder)),
      prefix_(std::move(prefix)),
      default_hp_metric_(default_hp_metric),
      file_(std::make_unique<EventFile>(folder_)) {}

TensorBoardLogger::~TensorBoardLogger() = default;

TensorBoardLogger* TensorBoardLogger::among(const std::vector<std::shared_ptr<Logger>>& loggers) {
  for (const auto& logger : loggers) {
    if (auto* found = dynamic_cast<TensorBoardLogger*>(logger.get())) return found;
  }
  return nullptr;
}

std::string TensorBoardLogger::tag_of(std::string_view name) const {
  return (prefix_.empty() ? "" : prefix_ + '-').append(name);
}

void TensorBoardLogger::log_hyperparams(const Value& hyperparameters) {
  if (process_rank() != 0) return;
  hyperparameters_.update(hyperparameters.as_dict());
  hyperparameters_due_ = true;
  yaml_writer_.start([path = folder_ / "hparams.yaml", tree = Value(hyperparameters_)] {
    write_file(path, format_yaml(tree));
  });
}

// TensorBoard heeds only a run's first set, so they are gathered until something else is logged.
void TensorBoardLogger::add_hyperparameters() {
  if (!std::exchange(hyperparameters_due_, false)) return;
  // In a log under way, the placeholder would displace the real values.
  if (default_hp_metric_ && file_->size() == 0) file_->add(events::scalars({{"hp_metric", -1}}, 0));
  file_->add(events::hyperparameters(hyperparameters_));
}

void TensorBoardLogger::log_event(std::string_view event) {
  if (process_rank() != 0) return;
  add_hyperparameters();
  file_->add(event);
}

void TensorBoardLogger::log_metrics(const Numbers& metrics, int64_t step) {
  if (metrics.contains("hp_metric")) default_hp_metric_ = false;
  Numbers tagged;
  for (const auto& [name, value] : metrics) tagged.emplace(tag_of(name), value);
  log_event(events::scalars(tagged, step));
}

void TensorBoardLogger::log_text(std::string_view name, std::string_view markdown, int64_t step) {
  log_event(events::text(tag_of(name), markdown, step));
}

void TensorBoardLogger::log_histogram(std::string_view name, const at::Tensor& values,
                                      int64_t step) {
  const at::Tensor plain = values.detach().cpu().to(at::kDouble).contiguous();
  const std::span numbers(plain.const_data_ptr<double>(), plain.numel());
  log_event(events::histogram(tag_of(name), numbers, step));
}

void TensorBoardLogger::save() {
  if (process_rank() != 0) return;
  add_hyperparameters();
  file_->close();
  yaml_writer_.wait();
}

Value TensorBoardLogger::bookmark() {
  if (process_rank() != 0) return {};
  add_hyperparameters();
  file_->hurry();
  return Dict{{"log", folder_.filename().string()}, {"events", file_->size()}};
}

void TensorBoardLogger::rewind(const Value& bookmark) {
  if (process_rank() != 0 || bookmark.at("log") != folder_.filename().string()) return;
  file_->keep_first(bookmark.at("events").as_int());
}

std::shared_ptr<Logger> TensorboardLoggerConfig::create(const RunSettings& settings) const {
  if (log_graph) {
    throw UsageError("log_graph traces the module in Python; turn it off in a C++ program");
  }
  return std::make_shared<TensorBoardLogger>(logger_folder(log_dir, "tensorboard", settings),
                                             prefix, default_hp_metric);
}

void TensorboardLoggerConfig::describe(Fields<TensorboardLoggerConfig>& f) {
  using T = TensorboardLoggerConfig;
  f.tag("tensorboard");
  f.doc("Logs to an event file for TensorBoard.");
  describe_logger(f);
  f.add("log_graph", &T::log_graph,
        "Record the graph of the module's `example_input_array`; only from Python.");
  f.add("default_hp_metric", &T::default_hp_metric,
        "Give the hyperparameters a placeholder metric, `hp_metric`, of -1.");
  f.add("prefix", &T::prefix, "Put, with a hyphen, before each metric's name.");
}

}  // namespace nt
