#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "nshtrainer/config/value.hpp"

namespace nt {

/// Numbers by metric name.
using Numbers = std::map<std::string, double, std::less<>>;

/// Records a run's hyperparameters and metrics.
class NT_API Logger {
 public:
  virtual ~Logger() = default;

  /// A name for messages, such as `csv`.
  virtual std::string name() const = 0;
  /// The folder that it writes to, if it has one.
  virtual std::optional<std::filesystem::path> log_dir() const { return std::nullopt; }

  /// Records the run's settings, at the start of each entry point.
  virtual void log_hyperparams(const Value& hyperparameters) = 0;
  /// Records metrics against a step.
  virtual void log_metrics(const Numbers& metrics, int64_t step) = 0;
  /// Stores everything recorded so far.
  virtual void save() {}
  /// An entry point has ended, with the status `success` or `failed`.
  virtual void finalize(std::string_view) { save(); }

  /// A mark of how far the log has got, or null.
  virtual Value bookmark() { return {}; }
  /// A run resumes from the checkpoint that holds this mark, and will log again what followed it.
  virtual void rewind(const Value&) {}
};

}  // namespace nt
