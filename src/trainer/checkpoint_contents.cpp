#include "trainer/checkpoint_contents.hpp"

#include "nshtrainer/checkpoint/checkpoints.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/trainer/from_checkpoint.hpp"
#include "trainer/engine.hpp"

namespace nt {
namespace {

// Lightning decides by this which of its migrations a file needs.
constexpr const char* kLightningLayout = "2.6.0";

void put_unless_empty(Dict& dict, const std::string& key, Value value) {
  const bool empty = value.is_null() || (value.is_dict() && value.as_dict().empty());
  if (!empty) dict[key] = std::move(value);
}

// Callbacks with one key are told apart by their order.
std::vector<std::string> state_keys(const Callbacks& callbacks) {
  std::map<std::string, int> uses;
  std::vector<std::string> keys;
  for (const auto& callback : callbacks) {
    const std::string key = callback->state_key();
    keys.push_back(uses[key]++ == 0 ? key : concat(key, '#', uses[key]));
  }
  return keys;
}

Value lightning_loops(const Run& run) {
  const Progress& progress = run.progress();
  const auto tracker = [](int64_t begun, int64_t done) {
    return Dict{{"ready", begun}, {"started", begun}, {"processed", done}, {"completed", done}};
  };
  const auto both = [](const Dict& total, const Dict& current) {
    return Dict{{"total", total}, {"current", current}};
  };
  const bool between = progress.phase == Phase::between_epochs;
  const int64_t done = progress.epochs + (progress.phase == Phase::epoch_ending);
  const Dict epochs = tracker(progress.epochs + !between, done);
  Dict batches = both(tracker(progress.total_batches, progress.total_batches),
                      tracker(progress.batches, progress.batches));
  batches["is_last_batch"] = run.is_last_batch();
  const Dict steps = both(tracker(progress.global_step, progress.global_step), tracker(0, 0));
  const Dict fit = {{"epoch_progress", both(epochs, epochs)},
                    {"epoch_loop.state_dict", Dict{{"_batches_that_stepped", progress.updates}}},
                    {"epoch_loop.batch_progress", batches},
                    {"epoch_loop.automatic_optimization.optim_progress",
                     Dict{{"optimizer", Dict{{"step", steps}, {"zero_grad", steps}}}}}};
  return Dict{{"fit_loop", fit},
              {"validate_loop", Dict()},
              {"test_loop", Dict()},
              {"predict_loop", Dict()}};
}

void add_training_state(Run& run, Dict& checkpoint) {
  Dict callbacks;
  const std::vector<std::string> keys = state_keys(run.callbacks());
  for (size_t i = 0; i < keys.size(); ++i)
    put_unless_empty(callbacks, keys[i], run.callbacks()[i]->state_dict());
  List optimizers;
  for (const auto& optimizer : run.optimizers())
    optimizers.push_back(run.strategy().state_to_save(*optimizer));
  List schedulers;
  for (const ScheduledLR& entry : run.schedulers())
    schedulers.push_back(entry.scheduler->state_dict());
  checkpoint["callbacks"] = std::move(callbacks);
  checkpoint["optimizer_states"] = std::move(optimizers);
  checkpoint["lr_schedulers"] = std::move(schedulers);
  put_unless_empty(checkpoint, run.precision().state_key(), run.precision().state_dict());
}

const List& saved_states(const Dict& checkpoint, const char* key, size_t expected) {
  const Value* states = checkpoint.find(key);
  if (states == nullptr) {
    throw UsageError(
        "the checkpoint holds weights only, so it cannot resume a fit; load it with "
        "from_checkpoint and start a new one");
  }
  if (states->as_list().size() != expected) {
    throw UsageError(concat("the checkpoint has ", states->as_list().size(), ' ', key,
                            ", but configure_optimizers made ", expected));
  }
  return states->as_list();
}

const Value* find_path(const Value* tree, std::initializer_list<const char*> keys) {
  for (const char* key : keys) tree = tree != nullptr ? tree->find(key) : nullptr;
  return tree;
}

}  // namespace

Dict collect_checkpoint(Run& run, const CheckpointSources& sources, bool weights_only) {
  const InHook guard(run.metrics(), {"on_save_checkpoint"});
  Dict own = {{"format", kCheckpointFormat}, {"times", run.timers().state_dict()}};
  if (!weights_only) own["loop"] = sources.loop;
  Dict checkpoint = {{"epoch", run.current_epoch()},
                     {"global_step", run.global_step()},
                     {"pytorch-lightning_version", kLightningLayout},
                     {"state_dict", run.strategy().weights_to_save(run.model())},
                     {"loops", lightning_loops(run)},
                     {"nshtrainer", std::move(own)}};
  checkpoint["trainer_hyper_parameters"] = sources.config;
  if (!weights_only) add_training_state(run, checkpoint);
  if (Value hparams = run.model().hyperparameters(); !hparams.is_null()) {
    checkpoint.update({{"hparams_name", "hparams"}, {"hyper_parameters", std::move(hparams)}});
  }
  if (const DataModule* data = sources.datamodule) {
    if (Value hparams = data->hyperparameters(); !hparams.is_null()) {
      checkpoint.update({{"datamodule_hparams_name", "hparams"},
                         {"datamodule_hyper_parameters", std::move(hparams)}});
    }
    put_unless_empty(checkpoint, data->state_key(), data->state_dict());
  }
  for (const auto& callback : Callbacks(run.callbacks()))
    callback->on_save_checkpoint(run, checkpoint);
  run.model().on_save_checkpoint(run, checkpoint);
  return checkpoint;
}

void restore_components(Run& run, DataModule* datamodule, Dict& checkpoint) {
  const Value* format = find_path(checkpoint.find("nshtrainer"), {"format"});
  if (format != nullptr && format->as_int() > kCheckpointFormat) {
    throw UsageError(
        concat("the checkpoint has format ", format->as_int(), "; upgrade nshtrainer"));
  }
  const InHook guard(run.metrics(), {"on_load_checkpoint"});
  const Callbacks callbacks = run.callbacks();
  run.model().on_load_checkpoint(run, checkpoint);
  for (const auto& callback : callbacks) callback->on_load_checkpoint(run, checkpoint);
  if (!checkpoint.contains("state_dict")) {
    throw UsageError("the file has no state_dict, so it is not a checkpoint; use load_state_dict");
  }
  run.strategy().load_weights(run.model(), checkpoint.at("state_dict"));

  const std::vector<std::string> keys = state_keys(callbacks);
  for (size_t i = 0; i < keys.size(); ++i) {
    // Evaluating an earlier checkpoint must not make the run forget its later ones.
    if (run.entry() != Entry::fit && callbacks[i]->role() == Callback::Role::checkpoint) continue;
    const Value* state = find_path(checkpoint.find("callbacks"), {keys[i].c_str()});
    if (state != nullptr) callbacks[i]->load_state_dict(*state);
  }
  if (datamodule == nullptr) return;
  if (const Value* state = checkpoint.find(datamodule->state_key()))
    datamodule->load_state_dict(*state);
}

void restore_optimization(Run& run, const Dict& checkpoint) {
  const List& optimizers = saved_states(checkpoint, "optimizer_states", run.optimizers().size());
  const List& schedulers = saved_states(checkpoint, "lr_schedulers", run.schedulers().size());
  for (size_t i = 0; i < optimizers.size(); ++i) {
    // nshtrainer 1.5 wrapped the state of an optimizer under EMA.
    const Value* inner = optimizers[i].find("opt");
    if (inner != nullptr)
      warn("the checkpoint's EMA is in the format of 1.5, so the average starts anew");
    run.strategy().load_state(*run.optimizers()[i], inner != nullptr ? *inner : optimizers[i]);
  }
  for (size_t i = 0; i < schedulers.size(); ++i)
    run.schedulers()[i].scheduler->load_state_dict(schedulers[i]);
  if (const Value* state = checkpoint.find(run.precision().state_key()))
    run.precision().load_state_dict(*state);
}

Value saved_loop(const Dict& checkpoint) {
  const Value* loop = find_path(checkpoint.find("nshtrainer"), {"loop"});
  return loop != nullptr ? *loop : Value();
}

Progress saved_progress(const Dict& checkpoint) {
  if (const Value* own = find_path(checkpoint.find("nshtrainer"), {"loop", "progress"})) {
    return from_value<Progress>(*own);
  }
  const auto count = [](const Value* value, int64_t otherwise) {
    return value != nullptr ? value->as_int() : otherwise;
  };
  const Value* fit = find_path(checkpoint.find("loops"), {"fit_loop"});
  const Value* batches = find_path(fit, {"epoch_loop.batch_progress"});
  const Value* last_batch = find_path(batches, {"is_last_batch"});
  const int64_t begun = count(find_path(fit, {"epoch_progress", "current", "started"}),
                              count(checkpoint.find("epoch"), 0));
  const int64_t steps = count(checkpoint.find("global_step"), 0);
  const bool mid_epoch = last_batch != nullptr && *last_batch == false && begun > 0;
  return {
      .epochs = begun - mid_epoch,
      .total_batches = count(find_path(batches, {"total", "processed"}), steps),
      .updates = count(find_path(fit, {"epoch_loop.state_dict", "_batches_that_stepped"}), steps),
      .global_step = steps};
}

const Value& stored_config(const Value& checkpoint, const std::string& key) {
  if (const Value* config = checkpoint.find(key)) return *config;
  throw UsageError(concat("the checkpoint has no ", key));
}

}  // namespace nt
