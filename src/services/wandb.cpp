#include "nshtrainer/services/wandb.hpp"

#include "services/python_only.hpp"

namespace nt {

std::shared_ptr<Callback> WandbWatchCallbackConfig::create(const RunSettings&) const {
  if (enabled) throw python_only("wandb_watch", "wandb");
  return nullptr;
}

void WandbWatchCallbackConfig::describe(Fields<WandbWatchCallbackConfig>& f) {
  using T = WandbWatchCallbackConfig;
  f.tag("wandb_watch");
  f.doc("Has W&B record the model's graph, gradients or parameters (Python only).");
  f.add("enabled", &T::enabled, "Whether the model is watched.");
  f.add("log", &T::log, "What to record histograms of, if anything.")
      .one_of({"gradients", "parameters", "all"});
  f.add("log_graph", &T::log_graph, "Record the model's graph.");
  f.add("log_freq", &T::log_freq, "Batches between histograms.").at_least(1);
}

std::shared_ptr<Callback> WandbUploadCodeCallbackConfig::create(const RunSettings&) const {
  if (enabled) throw python_only("wandb_upload_code", "wandb");
  return nullptr;
}

void WandbUploadCodeCallbackConfig::describe(Fields<WandbUploadCodeCallbackConfig>& f) {
  f.tag("wandb_upload_code");
  f.doc("Sends nshrunner's snapshot of the code to W&B (Python only).");
  f.add("enabled", &WandbUploadCodeCallbackConfig::enabled, "Whether the code is sent.");
}

std::shared_ptr<Logger> WandbLoggerConfig::create(const RunSettings&) {
  throw python_only("wandb", "wandb");
}

void WandbLoggerConfig::describe(Fields<WandbLoggerConfig>& f) {
  using T = WandbLoggerConfig;
  f.tag("wandb");
  f.doc("Logs to Weights & Biases (Python only).");
  describe_logger(f);
  f.add("project", &T::project, "The W&B project; by default the trainer's, or `nshtrainer`.");
  f.add(
       "log_model", &T::log_model,
       "Upload `all` checkpoints as they are saved, or the `latest` (true): those left at the end.")
      .one_of({"all", "latest", "none"});
  f.add("log_code", &T::log_code, "Sends nshrunner's snapshot of the code.");
  f.add("watch", &T::watch, "Records the model's graph, gradients or parameters.");
  f.add("offline", &T::offline, "Only write files, for `wandb sync` to upload later.");
  f.add("use_wandb_core", &T::use_wandb_core, "Must be true: wandb no longer has another service.");
}

}  // namespace nt
