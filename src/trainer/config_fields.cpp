#include "nshtrainer/support/text.hpp"
#include "nshtrainer/trainer/config.hpp"

namespace nt {
namespace {

using TC = TrainerConfig;

void describe_identity(Fields<TC>& f) {
  f.add("id", &TC::id, "Names the run's folder; generated if unset.");
  f.add("name", &TC::name, "The run's name, in parts.");
  f.add("project", &TC::project, "The project that the run belongs to.");
  f.add("tags", &TC::tags, "Labels for finding the run.");
  f.add("notes", &TC::notes, "Remarks on the run.");
  f.add("meta", &TC::meta, "Any other data to keep with the run.");
  f.add("debug", &TC::debug, "The initial value of the trainer's `debug` flag.");
  f.add("seed", &TC::seed, "Seeds the generators as the trainer is built, and as it first runs.")
      .at_least(0);
  f.add("environment", &TC::environment, "Where the run took place; each entry point fills it in.");
  f.add("directory", &TC::directory, "Where runs keep their files.");
  f.add("primary_metric", &TC::primary_metric, "The metric that says which model is best.");
  f.add("ckpt_path", &TC::ckpt_path,
        "What the first entry point loads: a path, `last`, `best` or `none`.");
}

void describe_components(Fields<TC>& f) {
  f.add("checkpoint_saving", &TC::checkpoint_saving, "The checkpoints that the run keeps.");
  f.add("hf_hub", &TC::hf_hub, "Uploads the run to the Hugging Face Hub, if enabled.");
  f.add("loggers", &TC::loggers, "The loggers; if unset, CSV and TensorBoard.");
  f.add("actsave_logger", &TC::actsave_logger, "An `actsave` logger to add to those.");
  f.add("lr_monitor", &TC::lr_monitor, "Logs the learning rates.");
  f.add("log_epoch", &TC::log_epoch, "Logs the epochs trained so far, as a fraction.");
  f.add("gradient_clipping", &TC::gradient_clipping, "Limits the gradients before each update.");
  f.add("log_norms", &TC::log_norms, "Logs the norms of gradients and parameters.");
  f.add("reduce_lr_on_plateau_sanity_checking", &TC::reduce_lr_on_plateau_sanity_checking,
        "Checks that plateau schedulers step only after a validation.");
  f.add("early_stopping", &TC::early_stopping, "Ends a fit when a metric stops improving.");
  f.add("shared_parameters", &TC::shared_parameters,
        "Divides the gradients of the model's `shared_parameters`.");
  f.add("auto_set_debug_flag", &TC::auto_set_debug_flag,
        "Turns `debug` on under `fast_dev_run`, and during the sanity check.");
  f.add("auto_validate_metrics", &TC::auto_validate_metrics,
        "Checks that metrics have been logged.");
  f.add("profiler", &TC::profiler, "Measures where time goes; given by name, it prints its report.")
      .one_of({"simple", "advanced", "pytorch"});
  f.add("callbacks", &TC::callbacks, "More callbacks.");
  f.add("plugins", &TC::plugins, "Parts of the trainer to swap out.");
}

void describe_modes(Fields<TC>& f) {
  f.add("deterministic", &TC::deterministic,
        "Use deterministic kernels, and fail or `warn` where there is none.")
      .one_of({"warn"});
  f.add("detect_anomaly", &TC::detect_anomaly, "Find the operation that makes a gradient NaN.");
  f.add("fast_dev_run", &TC::fast_dev_run, "Run one or this many batches, and write nothing.")
      .at_least(0);
  f.add("barebones", &TC::barebones, "Turn off logging, output, checks and checkpoints.");
  f.add("experimental_barebones_profiler_enabled", &TC::experimental_barebones_profiler_enabled,
        "Allow a profiler under `barebones`.");
  f.add("experimental_barebones_progress_bar_enabled",
        &TC::experimental_barebones_progress_bar_enabled,
        "Keep the progress bar under `barebones`.");
  f.add("precision", &TC::precision, "The floating types; by default `32-true`.")
      .one_of({"64-true", "32-true", "16-true", "bf16-true", "16-mixed", "fp16-mixed", "bf16-mixed",
               "16-mixed-auto", "64", "32", "16", "bf16"});
}

void describe_schedule(Fields<TC>& f) {
  f.add("max_epochs", &TC::max_epochs, "Epochs to train; -1 for no limit; 1000 if nothing limits.")
      .at_least(-1);
  f.add("min_epochs", &TC::min_epochs, "Epochs before a stop request is heeded.").at_least(0);
  f.add("max_steps", &TC::max_steps, "Optimizer steps to take; -1 for no limit.").at_least(-1);
  f.add("min_steps", &TC::min_steps, "Steps before a stop request is heeded.").at_least(0);
  f.add("max_time", &TC::max_time, "Training time after which to stop, counting earlier runs'.");
  f.add("limit_train_batches", &TC::limit_train_batches, "Batches, or the fraction, to train on.")
      .at_least(0);
  f.add("limit_val_batches", &TC::limit_val_batches, "Batches, or the fraction, to validate on.")
      .at_least(0);
  f.add("limit_test_batches", &TC::limit_test_batches, "Batches, or the fraction, to test on.")
      .at_least(0);
  f.add("limit_predict_batches", &TC::limit_predict_batches,
        "Batches, or the fraction, to predict.")
      .at_least(0);
  f.add("overfit_batches", &TC::overfit_batches,
        "Use the same few batches, unshuffled, every epoch.")
      .at_least(0);
  f.add("val_check_interval", &TC::val_check_interval,
        "Batches, the fraction of an epoch, or the time between validations.")
      .above(0);
  f.add("check_val_every_n_epoch", &TC::check_val_every_n_epoch,
        "Validate in every nth epoch; if null, count `val_check_interval` across epochs.")
      .at_least(1);
  f.add("num_sanity_val_steps", &TC::num_sanity_val_steps,
        "Validation batches to try before training; by default 2, and -1 for all.")
      .at_least(-1);
  f.add("log_every_n_steps", &TC::log_every_n_steps,
        "Updates between per-step records; by default 50.")
      .at_least(0);
  f.add("accumulate_grad_batches", &TC::accumulate_grad_batches, "Batches per update.").at_least(1);
  f.add("gradient_clip_val", &TC::gradient_clip_val, "Overrides `gradient_clipping.value`.")
      .at_least(0);
  f.add("gradient_clip_algorithm", &TC::gradient_clip_algorithm,
        "Overrides `gradient_clipping.algorithm`.");
  f.add("reload_dataloaders_every_n_epochs", &TC::reload_dataloaders_every_n_epochs,
        "Ask for new loaders this often; 0 for never.")
      .at_least(0);
  f.add("inference_mode", &TC::inference_mode,
        "Run `validate`, `test` and `predict` in inference mode, not just without gradients.");
}

void describe_hardware(Fields<TC>& f) {
  f.add("accelerator", &TC::accelerator, "The type of device; by default the best one present.")
      .one_of({"auto", "cpu", "gpu", "cuda", "mps", "tpu", "xla", "ipu", "hpu"});
  f.add("strategy", &TC::strategy,
        "How work is spread over devices: a config, or a name such as `ddp`.");
  f.add("devices", &TC::devices, "How many devices, or their indices.")
      .one_of({"auto", "all"})
      .at_least(-1);
  f.add("num_nodes", &TC::num_nodes, "The number of machines.").at_least(1);
  f.add("auto_determine_num_nodes", &TC::auto_determine_num_nodes, "Take that from the launcher.");
  f.add("use_distributed_sampler", &TC::use_distributed_sampler,
        "Split each loader among the devices; by default on.");
  f.add("pad_evaluation_shards", &TC::pad_evaluation_shards,
        "Repeat samples so that every rank evaluates as many batches; this skews metrics.");
  f.add("sync_batchnorm", &TC::sync_batchnorm, "Take batch norm's statistics over all devices.");
  f.add("benchmark", &TC::benchmark, "Let cuDNN time its kernels and pick the fastest.");
  f.add("set_float32_matmul_precision", &TC::set_float32_matmul_precision,
        "Trade float32 matmul accuracy for speed, in the whole process.")
      .one_of({"medium", "high", "highest"});
  f.add("fast_paths", &TC::fast_paths, "Use the shortcuts that change results by rounding alone.");
  f.add("channels_last", &TC::channels_last,
        "Store 4-d weights and batches channels-last, which speeds convolutions but can break "
        "`view`.");
  f.add("handle_signals", &TC::handle_signals, "On SIGINT or SIGTERM, finish the update and save.");
}

void describe_output(Fields<TC>& f) {
  f.add("enable_checkpointing", &TC::enable_checkpointing,
        "If false, no callback saves checkpoints.");
  f.add("save_checkpoint_metadata", &TC::save_checkpoint_metadata,
        "Always on: pruning relies on it.");
  f.add("enable_progress_bar", &TC::enable_progress_bar, "Show progress; by default on.");
  f.add("enable_model_summary", &TC::enable_model_summary,
        "Print the model's layers; by default on.");
  f.add("enable_autolog_hparams", &TC::enable_autolog_hparams,
        "Give the loggers the hyperparameters.");
  f.add("default_root_dir", &TC::default_root_dir, "The folder for files that have no other home.");
  f.add("auto_set_default_root_dir", &TC::auto_set_default_root_dir,
        "If that is unset, use the run's folder and not the working one.");
  f.add("lightning_kwargs", &TC::lightning_kwargs,
        "Lightning's keywords, which override the fields.");
  f.add("additional_lightning_kwargs", &TC::additional_lightning_kwargs,
        "More of them, which `lightning_kwargs` override.");
}

template <class Variant>
bool is_fraction_above_one(const std::optional<Variant>& limit) {
  return limit && std::holds_alternative<double>(*limit) && std::get<double>(*limit) > 1;
}

std::string check_fractions(const TC& config) {
  const std::map<std::string, bool> too_large = {
      {"limit_train_batches", is_fraction_above_one(config.limit_train_batches)},
      {"limit_val_batches", is_fraction_above_one(config.limit_val_batches)},
      {"limit_test_batches", is_fraction_above_one(config.limit_test_batches)},
      {"limit_predict_batches", is_fraction_above_one(config.limit_predict_batches)},
      {"overfit_batches", is_fraction_above_one(std::optional(config.overfit_batches))},
      {"val_check_interval", is_fraction_above_one(config.val_check_interval)}};
  for (const auto& [field, wrong] : too_large) {
    if (wrong)
      return concat(field, ": expected a fraction up to 1.0, or a whole number of batches");
  }
  return "";
}

}  // namespace

void TrainerConfig::describe(Fields<TrainerConfig>& f) {
  f.doc("Everything about a run but its model and data.");
  describe_identity(f);
  describe_components(f);
  describe_modes(f);
  describe_schedule(f);
  describe_hardware(f);
  describe_output(f);
  f.rule(check_fractions);
  f.rule([](const TC& config) -> std::string {
    return config.save_checkpoint_metadata ? "" : "save_checkpoint_metadata cannot be turned off";
  });
}

}  // namespace nt
