#include "nshtrainer/trainer/trainer.hpp"

#include <csignal>

#include "nshtrainer/distributed/front_end.hpp"
#include "nshtrainer/plugins/environment.hpp"
#include "nshtrainer/plugins/layer_sync.hpp"
#include "nshtrainer/plugins/precision.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/support/user_path.hpp"
#include "nshtrainer/trainer/assembly.hpp"
#include "nshtrainer/trainer/resolve.hpp"
#include "trainer/checkpointer.hpp"
#include "trainer/hardware.hpp"
#include "trainer/session.hpp"
#include "trainer/team.hpp"

namespace nt {
namespace {

// Removes the plugin of this kind from the list, and returns it.
template <class Kind>
std::shared_ptr<Kind> take_plugin(std::vector<std::shared_ptr<Plugin>>& plugins, const char* kind) {
  std::shared_ptr<Kind> taken;
  std::erase_if(plugins, [&](const auto& plugin) {
    auto match = std::dynamic_pointer_cast<Kind>(plugin);
    if (match && taken) throw UsageError(concat("there are two ", kind, " plugins; keep one"));
    if (match) taken = match;
    return match != nullptr;
  });
  return taken;
}

}  // namespace

Trainer::Trainer(const TrainerConfig& config, Components components)
    : config_(resolve_config(config)),
      generators_(components.generators ? components.generators : std::make_shared<Generators>()) {
  state_.settings = resolve_settings(config_);
  state_.schedule = resolve_schedule(config_);
  state_.debug = config_.debug;
  if (config_.barebones) state_.metrics.silence();

  auto& plugins = components.plugins;
  for (const PluginConfig& plugin : config_.plugins.value_or(std::vector<PluginConfig>())) {
    plugins.push_back(plugin->create_plugin(settings()));
  }
  auto cluster = take_plugin<ClusterEnvironment>(plugins, "cluster environment");
  team_ = std::make_unique<Team>(
      config_, state_, cluster ? std::move(cluster) : detect_cluster(),
      components.front_end ? components.front_end : std::make_shared<FrontEnd>());
  state_.settings = resolve_settings(config_);  // With the id that the ranks share.
  default_root_dir_ = user_path(config_.default_root_dir.value_or(
      config_.auto_set_default_root_dir ? settings().folder : ""));

  state_.precision = take_plugin<Precision>(plugins, "precision");
  if (state_.precision && config_.precision) {
    throw UsageError("both precision and a precision plugin are set; keep one");
  }
  if (!state_.precision)
    state_.precision = make_precision(config_.precision.value_or("32-true"), device());
  auto io = take_plugin<CheckpointIO>(plugins, "checkpoint IO");
  if (!io)
    io = components.default_io ? components.default_io : std::make_shared<BackgroundCheckpointIO>();
  checkpointer_ = std::make_shared<Checkpointer>(*this, std::move(io));
  state_.checkpoints = checkpointer_.get();
  if (take_plugin<SyncBatchNorm>(plugins, "batch norm")) config_.sync_batchnorm = true;
  if (!plugins.empty()) throw UsageError("a plugin is of no kind that the trainer has a use for");

  state_.loggers = assemble_loggers(config_, settings(), components.loggers);
  state_.callbacks = assemble_callbacks(config_, settings(), components.callbacks);
  if (state_.loggers.size() > components.loggers.size() || saves_checkpoints(config_, settings())) {
    config_.directory.resolve_run_root_directory(settings().id);
  }
  profiler_ = components.profiler ? components.profiler : assemble_profiler(config_, settings());
  configure_kernels(config_);
  if (config_.seed) generators_->seed(*config_.seed);
}

Trainer::~Trainer() = default;

void Trainer::fit(Model& model, Data data, const EntryOptions& options) {
  run_as_host(Entry::fit, model, std::move(data), options);
}

void Trainer::fit(Model& model, Loaders train, Loaders validation, const EntryOptions& options) {
  Data data(std::move(train));
  data.validation = std::move(validation);
  fit(model, std::move(data), options);
}

std::vector<Numbers> Trainer::validate(Model& model, Data data, const EntryOptions& options) {
  return run_as_host(Entry::validate, model, std::move(data), options).metrics;
}

std::vector<Numbers> Trainer::test(Model& model, Data data, const EntryOptions& options) {
  return run_as_host(Entry::test, model, std::move(data), options).metrics;
}

std::vector<List> Trainer::predict(Model& model, Data data, const EntryOptions& options) {
  return run_as_host(Entry::predict, model, std::move(data), options).predictions;
}

EntryResult Trainer::run(Entry entry, Model& model, Data data, const EntryOptions& options) {
  if (session_ != nullptr) {
    throw UsageError(concat("cannot call ", name_of(entry), " while ", name_of(session_->entry),
                            " is running; use a second Trainer"));
  }
  if (entry == Entry::predict && options.return_predictions && has_temporary_ranks()) {
    throw UsageError(
        "spawned or forked ranks cannot return their predictions; use distributed_predict, or "
        "turn return_predictions off");
  }
  EntryResult result;
  try {
    team_->enter();
    result = Session(*this, entry, model, std::move(data)).run(options);
  } catch (...) {
    const std::exception_ptr error = team_->fail(std::current_exception());
    team_->leave(error);
    std::rethrow_exception(error);
  }
  team_->leave(nullptr);
  return result;
}

bool Trainer::has_temporary_ranks() const { return team_->is_temporary(); }

EntryResult Trainer::run_as_host(Entry entry, Model& model, Data data,
                                 const EntryOptions& options) {
  try {
    return run(entry, model, std::move(data), options);
  } catch (const Interrupted& interrupted) {
    std::raise(interrupted.signal());
    throw;
  }
}

Trainer::Session& Trainer::session(std::string_view needed_by) const {
  if (session_ == nullptr || session_->entry != Entry::fit) {
    throw UsageError(concat(needed_by, " is available only during fit"));
  }
  return *session_;
}

std::filesystem::path Trainer::log_dir() const {
  if (state_.loggers.empty()) return default_root_dir_;
  return state_.loggers.front()->log_dir().value_or(default_root_dir_);
}

void Trainer::save_checkpoint(const std::filesystem::path& path, bool weights_only) {
  checkpointer_->request({user_path(path)}, weights_only);
  checkpointer_->wait();
  collectives().barrier();
}

void Trainer::remove_checkpoint(const std::filesystem::path& path, bool metadata) {
  if (is_global_zero()) checkpointer_->remove(user_path(path), metadata);
}

const std::optional<std::filesystem::path>& Trainer::ckpt_path() const {
  return checkpointer_->loaded;
}

EnvironmentConfig Trainer::describe_environment() const {
  EnvironmentConfig environment = capture_environment(settings().folder);
  const Model& running = model();
  environment.config = describe_class(typeid(TrainerConfig));
  environment.model = describe_class(typeid(running));
  if (datamodule_ != nullptr) environment.datamodule = describe_class(typeid(*datamodule_));
  return environment;
}

Value Trainer::recorded_config() const { return to_public_value(config_); }

void Trainer::log_metrics(const Numbers& values, int64_t step) {
  const auto log = [&](Logger& logger) { logger.log_metrics(values, step); };
  if (session_ != nullptr) {
    session_->engine.with_loggers(log);
  } else if (is_global_zero()) {
    for (const auto& logger : state_.loggers) log(*logger);
  }
}

std::optional<int64_t> Trainer::updates_per_epoch() {
  if (session_ != nullptr && session_->entry == Entry::fit) {
    if (!session_->engine.has_loaded(Stage::train)) session_->engine.loaders(Stage::train);
  } else if (batch_counts(Stage::train).empty()) {
    throw UsageError("the number of training batches is known only once fit has started");
  }
  if (batch_counts(Stage::train).empty()) return 0;
  const std::optional<int64_t> batches = batch_counts(Stage::train)[0];
  const int64_t window = state_.schedule.accumulate_grad_batches;
  return batches ? std::optional((*batches + window - 1) / window) : std::nullopt;
}

std::optional<int64_t> Trainer::estimated_stepping_batches() {
  const Schedule& limits = state_.schedule;
  const std::optional<int64_t> per_epoch = limits.max_epochs ? updates_per_epoch() : std::nullopt;
  if (!per_epoch) return limits.max_steps;
  const int64_t total = *per_epoch * std::max<int64_t>(*limits.max_epochs, 1);
  return std::min(total, limits.max_steps.value_or(total));
}

void Trainer::backward(const at::Tensor& loss, bool share) {
  session("backward").updater.backward(loss, share);
}

void Trainer::step_optimizer(Optimizer& optimizer, const Closure& closure) {
  session("stepping an optimizer").updater.step_optimizer(optimizer, closure);
}

}  // namespace nt
