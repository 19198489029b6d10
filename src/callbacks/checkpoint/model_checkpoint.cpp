#include "nshtrainer/callbacks/checkpoint/model_checkpoint.hpp"

#include <algorithm>
#include <cmath>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {
namespace {

CheckpointOptions base_options(const ModelCheckpointOptions& given) {
  return {.folder = given.dirpath ? user_path(*given.dirpath) : "",
          .filename = given.filename.value_or("{epoch}-{step}"),
          .weights_only = given.save_weights_only,
          .topk = given.save_top_k < 0 ? std::nullopt : std::optional(given.save_top_k),
          .ranking = given.monitor ? by_metric({*given.monitor, given.mode}) : Ranking(),
          .label_values = given.auto_insert_metric_name,
          .version_names = given.enable_version_counter};
}

std::filesystem::path last_file(const std::filesystem::path& folder, size_t version) {
  return folder / (version == 0 ? "last.ckpt" : concat("last-v", version, ".ckpt"));
}

// Those of earlier runs in the folder, up to the first name that is free.
std::vector<std::filesystem::path> last_files(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  while (std::filesystem::exists(last_file(folder, files.size())))
    files.push_back(last_file(folder, files.size()));
  return files;
}

bool resumed_from(Run& run, const std::filesystem::path& file) {
  const auto source = run.checkpoints().source();
  return source &&
         std::filesystem::weakly_canonical(*source) == std::filesystem::weakly_canonical(file);
}

// Lightning saves scores as tensors.
double saved_score(const Value& score) {
  if (const auto* tensor = score.get_if<at::Tensor>()) return tensor->item<double>();
  return score.is_number() ? score.as_double() : NAN;
}

}  // namespace

ModelCheckpoint::ModelCheckpoint(const ModelCheckpointOptions& options)
    : CheckpointBase(base_options(options)),
      arguments_(validated(options)),
      every_n_epochs_(options.every_n_epochs.value_or(!options.every_n_train_steps &&
                                                      !options.train_time_interval)) {}

void ModelCheckpoint::setup(Run& run, Entry entry) {
  if (options_.folder.empty()) options_.folder = run.settings().folder / "checkpoint";
  timed_save_ = run.now();
  if (keeper_.empty()) {
    keeper_ = concat(run.settings().id, ' ', options_.filename, ' ', arguments_.save_top_k, ' ',
                     state_key());
  }
  CheckpointBase::setup(run, entry);
}

void ModelCheckpoint::on_fit_start(Run& run) {
  if (std::exchange(restored_, false)) adopt_strays(run);
  CheckpointBase::on_fit_start(run);
}

// The state that was loaded knows neither the files saved after it, nor whether those that it
// displaced are gone. Later files are left to their run if this one only branches off from it.
void ModelCheckpoint::adopt_strays(Run& run) {
  std::vector<SavedCheckpoint> found = list_checkpoints(options_.folder);
  std::ranges::stable_sort(found, {},
                           [](const auto& saved) { return saved.metadata->global_step; });
  const bool continues = last_path_ && resumed_from(run, *last_path_);
  for (SavedCheckpoint& saved : found) {
    const CheckpointMetadata& metadata = *saved.metadata;
    if (metadata.kept_by != keeper_ || resumed_from(run, saved.path)) continue;
    if (metadata.global_step > top_saved_at_) {
      if (!continues && metadata.run_id != run.settings().id) continue;
      std::erase_if(kept_, [&](const SavedCheckpoint& known) { return known.path == saved.path; });
      insert(std::move(saved));
    } else if (std::ranges::count(displaced_, metadata.checkpoint_filename) > 0) {
      kept_.push_back(std::move(saved));
    }
  }
}

void ModelCheckpoint::request(Run& run, Destination destination) {
  if (destination.path != last_path_) {
    destination.kept_by = keeper_;
    displaced_.clear();
    for (const std::filesystem::path& old : destination.prune) {
      if (!resumed_from(run, old)) displaced_.push_back(old.filename());
    }
  }
  CheckpointBase::request(run, std::move(destination));
}

void ModelCheckpoint::on_train_batch_end(Run& run, const StepOutput&, const Batch&,
                                         const BatchPosition&) {
  const int64_t steps = arguments_.every_n_train_steps.value_or(0);
  const auto& time = arguments_.train_time_interval;
  const bool due =
      (steps > 0 && run.global_step() % steps == 0) || (time && run.now() - timed_save_ >= *time);
  if (!due || run.global_step() == top_saved_at_) return;
  timed_save_ = run.now();
  save_top(run);
  save_last(run);
}

bool ModelCheckpoint::epoch_is_due(const Run& run) const {
  return every_n_epochs_ > 0 && (run.current_epoch() + 1) % every_n_epochs_ == 0;
}

void ModelCheckpoint::on_validation_end(Run& run) {
  if (!may_save(run) || arguments_.save_on_train_epoch_end == true) return;
  awaits_epoch_end_ = ends_epoch(run);
  if (awaits_epoch_end_) return;
  if (epoch_is_due(run)) save_top(run);
  save_last(run);
}

void ModelCheckpoint::on_train_epoch_end(Run& run) {
  const bool by_epoch =
      arguments_.save_on_train_epoch_end.value_or(run.batch_counts(Stage::validate).empty());
  if ((std::exchange(awaits_epoch_end_, false) || by_epoch) && epoch_is_due(run)) save_top(run);
  save_last(run);
}

// The steps after the final interval would otherwise be lost.
void ModelCheckpoint::on_train_end(Run& run) {
  if (!arguments_.monitor && (every_n_epochs_ > 0 || arguments_.every_n_train_steps > 0 ||
                              arguments_.train_time_interval)) {
    save_top(run);
  }
  if (run.collectives().decide(last_saved_at_ != run.global_step())) save_last(run);
}

void ModelCheckpoint::on_exception(Run& run, const std::exception_ptr&) {
  if (arguments_.save_on_exception && !arguments_.monitor) save_top(run);
  if (arguments_.save_on_exception || run.progress().phase != Phase::in_batch) save_last(run);
}

void ModelCheckpoint::save_top(Run& run) {
  if (!may_save(run) || arguments_.save_top_k == 0 || run.global_step() == top_saved_at_) return;
  top_saved_at_ = run.global_step();
  if (const auto& monitor = arguments_.monitor;
      monitor && monitor != "step" && monitor != "epoch") {
    run.metrics().synchronize();
    // Saving by step can come before the first validation has logged it.
    const bool early = every_n_epochs_ == 0 && run.progress().validation_batches.empty() &&
                       (run.progress().epochs == 0 || !run.batch_counts(Stage::validate).empty());
    if (early && !run.metrics().callback_metrics().contains(*monitor)) return;
    run.metrics().require(*monitor, "ModelCheckpoint");
  }
  save_checkpoints(run);
  if (arguments_.verbose && !kept_.empty()) {
    inform(concat("step ", run.global_step(), ": the top checkpoint is ",
                  kept_.front().path.string()));
  }
}

void ModelCheckpoint::save_last(Run& run) {
  if (!arguments_.save_last || !may_save(run)) return;
  if (last_path_ && run.checkpoints().diverged()) return;
  if (!last_path_) {
    size_t taken = 0;
    while (options_.version_names &&
           run.checkpoints().is_taken(last_file(options_.folder, taken))) {
      ++taken;
    }
    last_path_ =
        run.collectives().broadcast(last_file(options_.folder, taken).string()).as_string();
  }
  last_saved_at_ = run.global_step();
  request(run, {*last_path_});
}

std::optional<std::filesystem::path> ModelCheckpoint::last_path() {
  kept();
  return last_path_;
}

std::vector<std::filesystem::path> ModelCheckpoint::checkpoints_named(Run& run,
                                                                      std::string_view keyword) {
  if (keyword == "last" && arguments_.save_last) {
    if (last_path()) return {*last_path_};
    const auto files = last_files(options_.folder);
    const auto written = [](const auto& path) { return std::filesystem::last_write_time(path); };
    if (!files.empty()) return {std::ranges::max(files, {}, written)};
  }
  return CheckpointBase::checkpoints_named(
      run, keyword == "best" && !arguments_.monitor ? "last" : keyword);
}

// Lightning's own key, so that each reads the other's state.
std::string ModelCheckpoint::state_key() const {
  const auto& time = arguments_.train_time_interval;
  return concat("ModelCheckpoint{'monitor': ",
                arguments_.monitor ? concat('\'', *arguments_.monitor, '\'') : "None",
                ", 'mode': '", name_of(arguments_.mode),
                "', 'every_n_train_steps': ", arguments_.every_n_train_steps.value_or(0),
                ", 'every_n_epochs': ", every_n_epochs_,
                ", 'train_time_interval': ", time ? format_duration(*time) : "None", '}');
}

Value ModelCheckpoint::state_dict() const {
  Dict scores;
  for (const SavedCheckpoint& saved : kept_) {
    scores[saved.path.string()] = to_value(saved.metadata->metric(arguments_.monitor.value_or("")));
  }
  const auto path_of = [&](size_t i) { return kept_.empty() ? "" : kept_[i].path.string(); };
  return Dict{{"monitor", to_value(arguments_.monitor)},
              {"dirpath", options_.folder.string()},
              {"best_model_path", path_of(0)},
              {"best_model_score", kept_.empty() ? Value() : scores.at(path_of(0))},
              {"kth_best_model_path", path_of(kept_.size() - 1)},
              {"best_k_models", scores},
              {"last_model_path", last_path_.value_or("").string()},
              {"top_saved_at", top_saved_at_},
              {"save_top_k", arguments_.save_top_k},
              {"keeper", keeper_},
              {"displaced", to_value(displaced_)}};
}

// Files in another folder are another run's, and are left alone. So are those that only a higher
// `save_top_k` kept.
void ModelCheckpoint::load_state_dict(const Value& state) {
  if (const Value* step = state.find("top_saved_at")) top_saved_at_ = step->as_int();
  if (state.at("dirpath") != options_.folder.string()) return;
  if (const Value* keeper = state.find("keeper")) {
    keeper_ = keeper->as_string();
    displaced_.clear();
    for (const Value& name : state.at("displaced").as_list())
      displaced_.push_back(name.as_string());
    const Value* top_k = state.find("save_top_k");
    restored_ = top_k != nullptr && *top_k == arguments_.save_top_k;
  }
  const auto last = std::filesystem::path(state.at("last_model_path").as_string()).filename();
  if (!last.empty()) last_path_ = options_.folder / last;
  Dict scores = state.at("best_k_models").as_dict();
  if (scores.empty()) scores[state.at("best_model_path")] = {};
  kept_.clear();
  for (const auto& [name, score] : scores) {
    const auto path = options_.folder / std::filesystem::path(name.as_string()).filename();
    if (!std::filesystem::is_regular_file(path)) continue;
    insert({path, CheckpointMetadata{
                      .metrics = {{arguments_.monitor.value_or(""), saved_score(score)}}}});
  }
  if (!options_.ranking) std::ranges::reverse(kept_);
  drop_surplus();
}

void ModelCheckpointOptions::describe(Fields<ModelCheckpointOptions>& f) {
  using T = ModelCheckpointOptions;
  f.add("dirpath", &T::dirpath, "The folder for the files.");
  f.add("filename", &T::filename, "A pattern over `epoch`, `step` and the metrics.");
  f.add("monitor", &T::monitor, "The metric to rank by; without one, the newest is best.");
  f.add("verbose", &T::verbose, "Report each decision.");
  f.add("save_last", &T::save_last, "Also keep the newest state as `last.ckpt`.");
  f.add("save_top_k", &T::save_top_k, "How many to keep; -1 for all.").at_least(-1);
  f.add("save_on_exception", &T::save_on_exception,
        "Save when the fit fails, even within a batch.");
  f.add("save_weights_only", &T::save_weights_only, "Leave out what only resuming needs.");
  f.add("mode", &T::mode, "Whether lower or higher is better.");
  f.add("auto_insert_metric_name", &T::auto_insert_metric_name, "Write values as `key=value`.");
  f.add("every_n_train_steps", &T::every_n_train_steps, "Steps between saves.").at_least(0);
  f.add("train_time_interval", &T::train_time_interval, "Time between saves.");
  f.add("every_n_epochs", &T::every_n_epochs, "Epochs between saves.").at_least(0);
  f.add("save_on_train_epoch_end", &T::save_on_train_epoch_end,
        "Save after epochs, not validations.");
  f.add("enable_version_counter", &T::enable_version_counter, "Number a name that is taken.");
  f.rule([](const T& given) -> std::string {
    const int triggers = (given.every_n_train_steps > 0) + (given.every_n_epochs > 0) +
                         given.train_time_interval.has_value();
    return triggers > 1 ? "set one of every_n_train_steps, every_n_epochs and train_time_interval"
                        : "";
  });
}

}  // namespace nt
