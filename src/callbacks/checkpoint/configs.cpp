#include "nshtrainer/callbacks/checkpoint/configs.hpp"

#include <algorithm>

#include "nshtrainer/callbacks/checkpoint/standard.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {
namespace {

std::filesystem::path checkpoint_root(const std::optional<std::filesystem::path>& dirpath,
                                      const RunSettings& settings) {
  return user_path(dirpath.value_or(settings.folder / "checkpoint"));
}

template <class T>
CheckpointOptions top_k_options(const T& config, const RunSettings& settings,
                                const std::string& name, const std::string& default_filename) {
  const auto root = checkpoint_root(config.dirpath, settings);
  const auto* topk = std::get_if<int64_t>(&config.topk);
  return {.folder = root / name,
          .filename = config.filename.value_or(default_filename),
          .link = config.save_symlink ? std::optional(root / (name + ".ckpt")) : std::nullopt,
          .weights_only = config.save_weights_only,
          .topk = topk != nullptr ? std::optional(*topk) : std::nullopt};
}

template <class T>
void describe_top_k(Fields<T>& f) {
  f.add("dirpath", &T::dirpath, "The base folder, in place of `checkpoint` in the run's folder.");
  f.add("filename", &T::filename,
        "A pattern over `epoch`, `step` and metrics, such as `{val/loss:.2f}`.");
  f.add("save_weights_only", &T::save_weights_only, "Leave out what only resuming needs.");
  f.add("save_symlink", &T::save_symlink, "Keep a link to the top checkpoint in the base folder.");
  f.add("topk", &T::topk, "How many to keep.").at_least(1).one_of({"all"});
}

}  // namespace

std::shared_ptr<Callback> BestCheckpointCallbackConfig::create(const RunSettings& settings) const {
  const std::optional<MetricConfig> chosen = metric ? metric : settings.primary_metric;
  if (!chosen) {
    if (throw_on_no_metric)
      throw UsageError("best_checkpoint needs its metric or primary_metric set");
    inform("no best checkpoint is kept, since primary_metric is not set");
    return nullptr;
  }
  std::string label = safe_file_name(chosen->monitor);
  std::ranges::replace_if(
      label, [](char c) { return c == ' ' || c == '.' || c == '{' || c == '}'; }, '_');
  const std::string pattern = concat("epoch{epoch}-step{step}-", label, '{', chosen->monitor, '}');
  return std::make_shared<BestCheckpointCallback>(
      top_k_options(*this, settings, "best_" + label, pattern), *chosen);
}

void BestCheckpointCallbackConfig::describe(Fields<BestCheckpointCallbackConfig>& f) {
  using T = BestCheckpointCallbackConfig;
  f.tag("best_checkpoint");
  f.doc("Keeps the checkpoints with the best value of a metric.");
  describe_top_k(f);
  f.add("metric", &T::metric, "What to rank by; by default the primary metric.");
  f.add("throw_on_no_metric", &T::throw_on_no_metric, "With neither, fail rather than keep none.");
}

std::shared_ptr<Callback> LastCheckpointCallbackConfig::create(const RunSettings& settings) const {
  return std::make_shared<LastCheckpointCallback>(
      top_k_options(*this, settings, "last", "epoch{epoch}-step{step}-duration{train_duration}"),
      save_on_time_interval);
}

void LastCheckpointCallbackConfig::describe(Fields<LastCheckpointCallbackConfig>& f) {
  f.tag("last_checkpoint");
  f.doc(
      "Keeps the newest checkpoints: after each validation and epoch, at the end, and on a "
      "signal.");
  describe_top_k(f);
  f.add("save_on_time_interval", &LastCheckpointCallbackConfig::save_on_time_interval,
        "Also save this often.");
}

std::shared_ptr<Callback> OnExceptionCheckpointCallbackConfig::create(
    const RunSettings& settings) const {
  return std::make_shared<OnExceptionCheckpointCallback>(
      checkpoint_root(dirpath, settings) / "on_exception",
      filename.value_or("on_exception_" + settings.id));
}

void OnExceptionCheckpointCallbackConfig::describe(Fields<OnExceptionCheckpointCallbackConfig>& f) {
  using T = OnExceptionCheckpointCallbackConfig;
  f.tag("on_exception_checkpoint");
  f.doc("Saves a checkpoint when an entry point fails or is interrupted.");
  f.add("dirpath", &T::dirpath, "The base folder, in place of `checkpoint` in the run's folder.");
  f.add("filename", &T::filename, "The file's name, before the time.");
}

void CheckpointSavingConfig::describe(Fields<CheckpointSavingConfig>& f) {
  using T = CheckpointSavingConfig;
  f.doc("The checkpoints that a run keeps.");
  f.add("enabled", &T::enabled, "Whether these callbacks are built.");
  f.add("checkpoint_callbacks", &T::checkpoint_callbacks, "The callbacks that save them.");
}

}  // namespace nt
