#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nshtrainer/callbacks/checkpoint/configs.hpp"
#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/callbacks/debug_flag.hpp"
#include "nshtrainer/callbacks/early_stopping.hpp"
#include "nshtrainer/callbacks/log_epoch.hpp"
#include "nshtrainer/callbacks/lr_monitor.hpp"
#include "nshtrainer/callbacks/metric_validation.hpp"
#include "nshtrainer/callbacks/norm_logging.hpp"
#include "nshtrainer/callbacks/rlp_sanity_checks.hpp"
#include "nshtrainer/callbacks/shared_parameters.hpp"
#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/loggers/config.hpp"
#include "nshtrainer/plugins/accelerator.hpp"
#include "nshtrainer/plugins/config.hpp"
#include "nshtrainer/profilers/config.hpp"
#include "nshtrainer/provenance/environment.hpp"
#include "nshtrainer/services/hub.hpp"
#include "nshtrainer/trainer/directory.hpp"

namespace nt {

/// Limits the gradients before each update.
struct NT_API GradientClippingConfig {
  bool enabled = true;
  double value = unset;
  ClipAlgorithm algorithm = ClipAlgorithm::norm;

  static void describe(Fields<GradientClippingConfig>& f);
};

/// A duration in parts, such as `{{"hours", 2}}`.
using DurationParts = std::map<std::string, double>;

/// Everything about a run but its model and data. `describe` documents each field.
struct NT_API TrainerConfig {
  std::optional<std::string> id;
  std::vector<std::string> name;
  std::optional<std::string> project;
  std::vector<std::string> tags;
  std::vector<std::string> notes;
  Dict meta;
  bool debug = false;
  std::optional<int64_t> seed;
  EnvironmentConfig environment;
  DirectoryConfig directory;
  std::optional<MetricConfig> primary_metric;
  std::optional<std::filesystem::path> ckpt_path;
  CheckpointSavingConfig checkpoint_saving;

  HuggingFaceHubConfig hf_hub;
  std::optional<std::vector<LoggerConfig>> loggers;
  std::optional<LoggerConfig> actsave_logger;
  std::optional<LearningRateMonitorConfig> lr_monitor = LearningRateMonitorConfig();
  std::optional<LogEpochCallbackConfig> log_epoch = LogEpochCallbackConfig();
  std::optional<GradientClippingConfig> gradient_clipping;
  std::optional<NormLoggingCallbackConfig> log_norms;
  std::optional<RLPSanityChecksCallbackConfig> reduce_lr_on_plateau_sanity_checking =
      RLPSanityChecksCallbackConfig();
  std::optional<EarlyStoppingCallbackConfig> early_stopping;
  std::optional<SharedParametersCallbackConfig> shared_parameters;
  std::optional<DebugFlagCallbackConfig> auto_set_debug_flag = DebugFlagCallbackConfig();
  std::optional<MetricValidationCallbackConfig> auto_validate_metrics;
  std::optional<std::variant<ProfilerConfig, std::string>> profiler;
  std::vector<CallbackConfig> callbacks;
  std::optional<std::vector<PluginConfig>> plugins;

  std::optional<std::variant<bool, std::string>> deterministic;
  std::optional<bool> detect_anomaly;
  std::variant<bool, int64_t> fast_dev_run = false;
  bool barebones = false;
  bool experimental_barebones_profiler_enabled = false;
  bool experimental_barebones_progress_bar_enabled = false;
  std::optional<std::string> precision;

  std::optional<int64_t> max_epochs;
  std::optional<int64_t> min_epochs;
  int64_t max_steps = -1;
  std::optional<int64_t> min_steps;
  std::optional<std::variant<Duration, DurationParts>> max_time;
  std::optional<BatchLimit> limit_train_batches;
  std::optional<BatchLimit> limit_val_batches;
  std::optional<BatchLimit> limit_test_batches;
  std::optional<BatchLimit> limit_predict_batches;
  BatchLimit overfit_batches = 0.0;
  std::optional<std::variant<int64_t, double, Duration, DurationParts>> val_check_interval;
  std::optional<int64_t> check_val_every_n_epoch = 1;
  std::optional<int64_t> num_sanity_val_steps;
  std::optional<int64_t> log_every_n_steps;
  int64_t accumulate_grad_batches = 1;
  std::optional<double> gradient_clip_val;
  std::optional<ClipAlgorithm> gradient_clip_algorithm;
  int64_t reload_dataloaders_every_n_epochs = 0;
  bool inference_mode = true;

  std::optional<std::variant<AcceleratorConfig, std::string>> accelerator;
  std::optional<std::variant<StrategyConfig, std::string>> strategy;
  std::optional<std::variant<int64_t, std::vector<int64_t>, std::string>> devices;
  int64_t num_nodes = 1;
  bool auto_determine_num_nodes = true;
  std::optional<bool> use_distributed_sampler;
  bool pad_evaluation_shards = false;
  bool sync_batchnorm = false;
  std::optional<bool> benchmark;
  std::optional<std::string> set_float32_matmul_precision;
  bool fast_paths = true;
  bool channels_last = false;
  bool handle_signals = true;

  std::optional<bool> enable_checkpointing;
  bool save_checkpoint_metadata = true;
  std::optional<bool> enable_progress_bar;
  std::optional<bool> enable_model_summary;
  bool enable_autolog_hparams = true;
  std::optional<std::filesystem::path> default_root_dir;
  bool auto_set_default_root_dir = true;
  Dict lightning_kwargs;
  Dict additional_lightning_kwargs;

  /// The parts of `name`, joined by spaces.
  std::string full_name() const;
  /// `loggers`, or the default ones if that is unset, then `actsave_logger`; none under
  /// `barebones`.
  std::vector<LoggerConfig> enabled_loggers() const;
  /// A copy for a new run: a fresh id, and no name, project, tags, notes, directory or environment.
  TrainerConfig reset_run() const;

  /// A random id of letters and digits, from a generator that global seeding does not affect.
  static std::string generate_id(size_t length = 8);
  /// Seeds that generator.
  static void set_seed(uint64_t seed);

  static void describe(Fields<TrainerConfig>& f);
};

}  // namespace nt
