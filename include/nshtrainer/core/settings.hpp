#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nshtrainer/core/metric_config.hpp"
#include "nshtrainer/core/stage.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// What a config's factory may know about the run that it builds a component for.
struct RunSettings {
  std::string id;
  std::string name;
  std::optional<std::string> project;
  std::vector<std::string> tags;
  std::vector<std::string> notes;
  /// The run's own folder, which exists once something is written to it.
  std::filesystem::path folder;
  std::optional<MetricConfig> primary_metric;
  bool fast_dev_run = false;
  bool barebones = false;
};

/// A number of batches, or a fraction of a loader's.
using BatchLimit = std::variant<int64_t, double>;

/// How gradients are clipped.
enum class ClipAlgorithm { norm, value };

/// The algorithms' names.
constexpr std::array<const char*, 2> enum_names(ClipAlgorithm) { return {"norm", "value"}; }

/// A limit on gradients: on their joint 2-norm, or on each element.
struct Clipping {
  double value = 0;
  ClipAlgorithm algorithm = ClipAlgorithm::norm;
};

/// The limits and intervals in force, with defaults resolved. A callback may change them.
struct Schedule {
  std::optional<int64_t> max_epochs;
  std::optional<int64_t> max_steps;
  std::optional<Duration> max_time;
  int64_t min_epochs = 0;
  int64_t min_steps = 0;
  PerStage<BatchLimit> limit_batches;
  bool overfit = false;
  std::variant<int64_t, double, Duration> val_check_interval = 1.0;
  std::optional<int64_t> check_val_every_n_epoch = 1;
  /// Negative for all of the validation data.
  int64_t num_sanity_val_steps = 2;
  /// Zero for never.
  int64_t log_every_n_steps = 50;
  int64_t accumulate_grad_batches = 1;
  int64_t reload_dataloaders_every_n_epochs = 0;
  std::optional<Clipping> clipping;
};

}  // namespace nt
