#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/core/generators.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/trainer/config.hpp"

namespace nt {

class CheckpointIO;
class FrontEnd;

/// Live objects for a trainer, which join those that its config builds.
struct Components {
  Callbacks callbacks;
  Loggers loggers;
  std::vector<std::shared_ptr<Plugin>> plugins;
  /// Takes the place of the config's.
  std::shared_ptr<Profiler> profiler;
  /// For a front end that has generators of its own.
  std::shared_ptr<Generators> generators;
  /// For a front end that loads checkpoints its own way, unless a plugin does.
  std::shared_ptr<CheckpointIO> default_io;
  /// For a front end that starts and connects ranks its own way.
  std::shared_ptr<FrontEnd> front_end;
};

/// The data of an entry point: loaders or a data module. What it lacks is asked of the model.
struct Data {
  Data() = default;
  Data(DataModule& module) : datamodule(&module) {}
  template <std::convertible_to<Loaders> T>
  Data(T&& given) : loaders(std::forward<T>(given)) {}
  Data(std::initializer_list<Loaders::Item> given) : loaders(given) {}

  Loaders loaders;
  /// The validation loaders of a fit.
  Loaders validation;
  DataModule* datamodule = nullptr;
};

/// The options of an entry point.
struct EntryOptions {
  /// A checkpoint's path, `"last"`, `"best"` or `"none"`; it overrides the config's.
  std::optional<std::string> ckpt_path;
  /// Print the results of `validate` and `test` (default: if the progress bar is on).
  std::optional<bool> verbose;
  /// Collect what `predict_step` returns.
  bool return_predictions = true;
};

/// What an entry point gives back, with one item per loader.
struct EntryResult {
  std::vector<Numbers> metrics;
  std::vector<List> predictions;
};

/// Trains and evaluates models.
class NT_API Trainer : public Run {
 public:
  /// Checks the config and builds its components; throws before any work if they cannot run here.
  explicit Trainer(const TrainerConfig& config = {}, Components components = {});
  ~Trainer() override;

  /// Trains the model.
  void fit(Model& model, Data data = {}, const EntryOptions& options = {});
  /// Trains the model, with validation.
  void fit(Model& model, Loaders train, Loaders validation, const EntryOptions& options = {});
  /// Validates the model, and returns each loader's metrics.
  std::vector<Numbers> validate(Model& model, Data data = {}, const EntryOptions& options = {});
  /// Tests the model, and returns each loader's metrics.
  std::vector<Numbers> test(Model& model, Data data = {}, const EntryOptions& options = {});
  /// Runs the model, and returns each loader's predictions, one per batch of this rank.
  std::vector<List> predict(Model& model, Data data = {}, const EntryOptions& options = {});

  /// Runs any entry point. Unlike those above, it does not raise again a signal that stopped it.
  EntryResult run(Entry entry, Model& model, Data data, const EntryOptions& options);

  /// The trainer's copy of its config, with an id and with `lightning_kwargs` merged in.
  const TrainerConfig& config() const { return config_; }
  /// Whether the other ranks last only for an entry point, as forked ones do.
  bool has_temporary_ranks() const;
  /// The profiler, or null.
  std::shared_ptr<Profiler>& profiler() { return profiler_; }
  /// The first logger's folder, or else the default root.
  std::filesystem::path log_dir() const;
  /// The folder for files that have no other home.
  const std::filesystem::path& default_root_dir() const { return default_root_dir_; }

  /// Writes a checkpoint of the latest model, with its metadata, and returns once it is complete.
  /// All ranks must call it.
  void save_checkpoint(const std::filesystem::path& path, bool weights_only = false);
  /// Removes a checkpoint through the IO plugin and, if asked, its metadata.
  void remove_checkpoint(const std::filesystem::path& path, bool metadata = true);
  /// The checkpoint that the latest entry point loaded, if any.
  const std::optional<std::filesystem::path>& ckpt_path() const;

  void log_metrics(const Numbers& values, int64_t step) override;
  std::optional<int64_t> estimated_stepping_batches() override;
  std::optional<int64_t> updates_per_epoch() override;
  void backward(const at::Tensor& loss, bool share = true) override;
  void step_optimizer(Optimizer& optimizer, const Closure& closure = {}) override;

 protected:
  /// The config as loggers and checkpoints record it.
  virtual Value recorded_config() const;
  /// Describes where the entry point that is starting runs.
  virtual EnvironmentConfig describe_environment() const;

  /// The data module whose state checkpoints hold.
  DataModule* datamodule_ = nullptr;

 private:
  class Checkpointer;
  struct Session;
  class Team;

  EntryResult run_as_host(Entry entry, Model& model, Data data, const EntryOptions& options);
  Session& session(std::string_view needed_by) const;

  TrainerConfig config_;
  std::shared_ptr<Profiler> profiler_;
  std::filesystem::path default_root_dir_;
  std::shared_ptr<Generators> generators_;
  std::unique_ptr<Team> team_;
  std::shared_ptr<Checkpointer> checkpointer_;
  Session* session_ = nullptr;  // Set during an entry point.
};

}  // namespace nt
