#include "trainer/session.hpp"

#include <c10/core/DeviceGuard.h>
#include <torch/csrc/autograd/anomaly_mode.h>

#include "kernels/routing.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/message_file.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/trainer/assembly.hpp"
#include "trainer/checkpoint_contents.hpp"
#include "trainer/checkpointer.hpp"
#include "trainer/evaluation_loop.hpp"
#include "trainer/rank_state.hpp"
#include "trainer/requeue_files.hpp"
#include "trainer/team.hpp"

namespace nt {
namespace {

Stage stage_of(Entry entry) { return static_cast<Stage>(entry); }

void store_channels_last(const NamedTensors& parameters) {
  for (const auto& [name, weight] : parameters) {
    if (weight.dim() != 4) continue;
    weight.set_data(Placement{.device = weight.device(), .channels_last = true}(weight.detach()));
  }
}

}  // namespace

Trainer::Session::Session(Trainer& owner, Entry entry, Model& model, Data data)
    : trainer(owner),
      entry(entry),
      is_first(!owner.entry()),
      engine(owner, owner.state_, model, std::move(data), *owner.generators_) {
  RunState& state = engine.state;
  engine.channels_last = trainer.config_.channels_last;
  if (is_first && trainer.config_.seed) trainer.generators_->seed(*trainer.config_.seed);
  trainer.session_ = this;
  trainer.datamodule_ = engine.datamodule();
  model.attach(&trainer);
  state.entry = entry;
  state.model = model.weak();
  state.metrics.clear();
  if (state.collectives->connected()) {
    state.metrics.connect(state.collectives.get(), [&model] { return model.stateful_metrics(); });
  }
  engine.shards_data = trainer.config_.use_distributed_sampler.value_or(true);
  engine.pads_evaluation = trainer.config_.pad_evaluation_shards;
  engine.syncs_batch_norm = trainer.config_.sync_batchnorm && state.collectives->connected();
  // An earlier fit's request must not end this one before its first batch.
  if (entry == Entry::fit && state.progress.total_batches > 0) state.should_stop = false;
}

Trainer::Session::~Session() {
  RunState& state = engine.state;
  state.strategy->tear_down();
  state.collectives->set_uneven(false);
  state.metrics.connect(nullptr);
  state.metrics.drop_epochs();
  state.stage.reset();
  state.sanity_checking = false;
  engine.model.attach(nullptr);
  trainer.checkpointer_->set_ready(false);
  trainer.datamodule_ = nullptr;
  trainer.session_ = nullptr;
}

EntryResult Trainer::Session::run(const EntryOptions& options) {
  const TrainerConfig& config = trainer.config_;
  const MessageFile messages(trainer.settings().folder);
  const std::shared_ptr<Profiler> profiler = trainer.profiler_;
  ProfiledEntry profiled{.entry = entry, .device = trainer.device(), .log_dir = trainer.log_dir()};
  if (trainer.ranks().world_size > 1) profiled.local_rank = trainer.ranks().global;
  const ProfilingScope profiling(profiler.get(), profiled);
  engine.profiler = profiler.get();
  const KernelScope kernels(config.fast_paths);
  const c10::DeviceGuard device(engine.state.device);
  std::optional<torch::autograd::DetectAnomalyGuard> anomalies;
  if (config.detect_anomaly == true) anomalies.emplace();
  std::optional<SignalWatch> requeue_signals;
  std::optional<SignalWatch> stop_signals;
  EntryResult result;
  try {
    if (config.handle_signals) {
      requeue_signals.emplace(trainer.team_->requeue_signals(), /*stop_signals=*/false);
    }
    const bool restarted = entry == Entry::fit && trainer.team_->begin_fit(user_hyperparameters());
    set_up();
    std::optional<Dict> checkpoint = restore(options, restarted);
    // Until now there was nothing to save, and Ctrl-C could end a long download at once.
    if (config.handle_signals) stop_signals.emplace();
    if (entry == Entry::fit) {
      fit(std::move(checkpoint));
    } else {
      checkpoint.reset();
      result = run_evaluation(options);
    }
    tear_down();
  } catch (...) {
    const std::exception_ptr error = trainer.team_->fail(std::current_exception());
    messages.write(Severity::error, concat(name_of(entry), " failed: ", message_of(error)));
    report_failure(error);
    if (record_) record_->close(error);
    std::rethrow_exception(error);
  }
  if (record_) record_->close();
  engine.consensus.confer();
  engine.consensus.throw_if_signalled();
  return result;
}

void Trainer::Session::prepare_data() {
  const Ranks& ranks = trainer.ranks();
  for (DataSource* source : std::array<DataSource*, 2>{engine.datamodule(), &engine.model}) {
    if (source != nullptr && ranks.local == 0 &&
        (ranks.node == 0 || source->prepare_data_per_node())) {
      source->prepare_data();
    }
  }
  trainer.collectives().barrier();
}

void Trainer::Session::set_up() {
  Model& model = engine.model;
  DataModule* data = engine.datamodule();
  if (!model.has_step(stage_of(entry))) {
    throw UsageError(
        concat(name_of(entry), " needs the model to define ", step_name(stage_of(entry))));
  }
  if (!trainer.config_.barebones) trainer.config_.environment = trainer.describe_environment();
  if (trainer.is_global_zero() && RunRecord::is_wanted(trainer.settings())) {
    record_.emplace(engine.state, hyperparameters());
  }
  if (Collectives& peers = trainer.collectives(); peers.connected()) {
    // A spawned rank has not seen the earlier entry points.
    engine.state.progress = from_value<Progress>(peers.broadcast(to_value(engine.state.progress)));
  }
  engine.seeds.agree(trainer.config_.seed);
  engine.state.callbacks = merge_callbacks(engine.state.callbacks, model.configure_callbacks());
  prepare_data();
  engine.seeds.with_shared_draws([&] {
    if (data != nullptr) data->setup(entry);
    engine.call({"setup"}, &Hooks::setup, entry);
    model.configure_model();
  });
  if (engine.channels_last && trainer.strategy().is_sharded()) {
    throw UsageError("channels_last is not supported on sharded weights; use strategy ddp");
  }
  trainer.strategy().place(model, engine.placement());
  if (engine.channels_last) store_channels_last(model.parameter_list());
  trainer.strategy().set_up(trainer);
}

// The config's checkpoint is for the first entry point: testing after a fit must keep its weights.
std::optional<Dict> Trainer::Session::restore(const EntryOptions& options, bool restarted) {
  const auto configured = is_first ? trainer.config_.ckpt_path : std::nullopt;
  auto checkpoint = trainer.checkpointer_->load(
      options.ckpt_path.value_or(configured.value_or("none")), restarted);
  bool& borrowed = trainer.checkpointer_->counters_borrowed;
  if (entry == Entry::fit && std::exchange(borrowed, false)) {
    engine.state.progress = {};
    engine.state.timers = {};
  }
  if (!checkpoint) return std::nullopt;
  restore_components(trainer, engine.datamodule(), *checkpoint);
  if (entry == Entry::fit || is_first) {
    borrowed = entry != Entry::fit;
    engine.state.progress = saved_progress(*checkpoint);
    const Value* own = checkpoint->find("nshtrainer");
    if (own != nullptr) engine.state.timers.load_state_dict(own->at("times"));
  }
  return checkpoint;
}

Dict Trainer::Session::hyperparameters() const {
  Dict all = {{"trainer", trainer.recorded_config()}};
  all.update(user_hyperparameters());
  return all;
}

Dict Trainer::Session::user_hyperparameters() const {
  Dict all;
  const auto add = [&](const char* key, Value hyperparameters) {
    if (!hyperparameters.is_null()) all[key] = std::move(hyperparameters);
  };
  add("model", engine.model.hyperparameters());
  if (const DataModule* data = engine.datamodule()) add("datamodule", data->hyperparameters());
  return all;
}

void Trainer::Session::log_hyperparameters() {
  if (!trainer.config_.enable_autolog_hparams || engine.state.loggers.empty()) return;
  const Dict all = hyperparameters();
  engine.with_loggers([&](Logger& logger) { logger.log_hyperparams(all); });
}

void Trainer::Session::fit(std::optional<Dict> checkpoint) {
  updater.configure();
  engine.call({"on_fit_start"}, &Hooks::on_fit_start);
  log_hyperparameters();
  trainer.strategy().set_up_optimizers(trainer);
  if (checkpoint) {
    restore_optimization(trainer, *checkpoint);
    if (Value loop = saved_loop(*checkpoint); !loop.is_null())
      fit_loop.load_state_dict(own_loop_state(trainer.ranks(), std::move(loop)));
    checkpoint.reset();
  }
  trainer.checkpointer_->set_ready(true);
  fit_loop.run();
  trainer.checkpointer_->resting_loop =
      gather_loop_state(trainer.collectives(), fit_loop.state_dict());
  engine.call({"on_fit_end"}, &Hooks::on_fit_end);
}

EntryResult Trainer::Session::run_evaluation(const EntryOptions& options) {
  const TrainerConfig& config = trainer.config_;
  log_hyperparameters();
  trainer.checkpointer_->set_ready(true);
  EntryResult result =
      evaluate(engine, {.stage = stage_of(entry),
                        .log_step = engine.state.progress.updates,
                        // Gloo's threads cannot write to inference tensors.
                        .inference_mode = config.inference_mode && trainer.ranks().world_size == 1,
                        .keep_predictions = entry == Entry::predict && options.return_predictions});
  const bool verbose =
      options.verbose.value_or(config.enable_progress_bar.value_or(!config.barebones));
  if (verbose && std::ranges::any_of(result.metrics, std::not_fn(&Numbers::empty))) {
    print_line(format_results(stage_of(entry), result.metrics));
  }
  return result;
}

void Trainer::Session::tear_down() {
  engine.state.stage.reset();
  trainer.checkpointer_->wait();
  if (DataModule* data = engine.datamodule()) data->teardown(entry);
  engine.call({"teardown"}, &Hooks::teardown, entry);
  trainer.checkpointer_->wait();
  trainer.strategy().finish();
  engine.with_loggers([](Logger& logger) { logger.finalize("success"); });
}

// A second error must neither hide the first nor keep the other hooks from saving their work.
void Trainer::Session::report_failure(const std::exception_ptr& error) {
  const auto attempt = [](const auto& action) {
    try {
      action();
    } catch (...) {
      warn("while handling an error, another occurred: " + message_of(std::current_exception()));
    }
  };
  engine.state.metrics.set_batch(nullptr);
  const InHook guard = engine.in({"on_exception"});
  if (DataModule* data = engine.datamodule()) attempt([&] { data->on_exception(error); });
  Checkpointer& checkpoints = *trainer.checkpointer_;
  attempt([&] { checkpoints.wait(); });
  if (entry == Entry::fit && interruption_in(error) == Interruption::requeue) {
    checkpoints.request(next_requeue_checkpoint(trainer.settings().folder), false);
  }
  for (const auto& callback : Callbacks(engine.state.callbacks)) {
    attempt([&] { callback->on_exception(trainer, error); });
  }
  attempt([&] { checkpoints.wait(); });
  if (entry == Entry::fit && checkpoints.ready())
    attempt([&] {
      checkpoints.resting_loop = gather_loop_state(trainer.collectives(), fit_loop.state_dict());
    });
  attempt([&] { engine.with_loggers([](Logger& logger) { logger.finalize("failed"); }); });
}

}  // namespace nt
