#include "trainer/checkpointer.hpp"

#include <c10/core/GradMode.h>
#include <c10/util/ScopeExit.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/checkpoint_contents.hpp"
#include "trainer/rank_state.hpp"
#include "trainer/requeue_files.hpp"
#include "trainer/session.hpp"

namespace nt {
namespace {

// A sum is not finite if any term is not, and takes one pass with no temporary.
bool weights_are_finite(const Run& run) {
  const c10::NoGradGuard no_grad;
  MetricValue total;
  for (const auto& [name, parameter] : run.model().parameter_list()) {
    if (!parameter.is_floating_point() || !parameter.requires_grad()) continue;
    const at::Tensor sum = run.strategy().own_weight(parameter).sum(
        c10::promoteTypes(parameter.scalar_type(), at::kFloat));
    total = total.combined(sum.item<double>(), Reduction::sum);
  }
  const Value finite = std::isfinite(total.value());
  if (!run.strategy().is_sharded()) return finite.as_bool();
  return std::ranges::all_of(run.collectives().all_gather_object(finite), &Value::as_bool);
}

// The metadata lists them in its own `environment`.
Value without_packages(Value config) {
  config.as_dict()["environment"].as_dict()["python_packages"] = {};
  return config;
}

}  // namespace

void Trainer::Checkpointer::set_ready(bool ready) {
  ready_ = ready;
  environment_is_new_ = environment_is_new_ || ready;
  // A model may be built with infinite weights, as masks.
  if (ready && trainer_.entry() == Entry::fit) started_finite_ = weights_are_finite(trainer_);
}

bool Trainer::Checkpointer::diverged() const {
  return started_finite_ && !weights_are_finite(trainer_);
}

CheckpointMetadata Trainer::Checkpointer::describe() const {
  const RunSettings& settings = trainer_.settings();
  CheckpointMetadata metadata{.run_id = settings.id,
                              .name = settings.name,
                              .project = settings.project,
                              .checkpoint_timestamp = format_timestamp(),
                              .epoch = trainer_.current_epoch(),
                              .global_step = trainer_.global_step(),
                              .training_time = trainer_.timers().elapsed(Stage::train)};
  if (const auto& start = trainer_.timers().start_time(Stage::train)) {
    metadata.start_timestamp = format_timestamp(start->wall);
  }
  for (const auto& [name, value] : trainer_.metrics().callback_metrics())
    metadata.metrics[name] = value.value();
  return metadata;
}

Destination Trainer::Checkpointer::sparing_named_file(Destination destination) const {
  std::erase_if(destination.prune, [&](const auto& path) {
    return std::filesystem::weakly_canonical(path) == protected_;
  });
  return destination;
}

void Trainer::Checkpointer::request(Destination destination, bool weights_only) {
  requests_[weights_only].push_back(sparing_named_file(std::move(destination)));
}

void Trainer::Checkpointer::complete(Destination destination) {
  if (trainer_.is_global_zero()) store_.complete(sparing_named_file(std::move(destination)));
}

void Trainer::Checkpointer::commit(std::vector<Destination> destinations, bool weights_only,
                                   bool awaited) {
  if (trainer_.strategy().is_sharded() && !trainer_.collectives().connected()) {
    throw UsageError(
        "no checkpoint can be saved after a failure, since each rank holds only a part of "
        "the run; resume from the latest one");
  }
  Session* session = trainer_.session_;
  const Profiled profiled("save_checkpoint",
                          session != nullptr ? session->engine.profiler : nullptr);
  const bool fitting = session != nullptr && session->entry == Entry::fit;
  const CheckpointSources sources{
      trainer_.datamodule_, trainer_.recorded_config(),
      fitting ? gather_loop_state(trainer_.collectives(), session->fit_loop.state_dict())
              : resting_loop};
  Value checkpoint = collect_checkpoint(trainer_, sources, weights_only);
  if (!trainer_.is_global_zero()) return;
  CheckpointMetadata metadata = describe();
  if (std::exchange(environment_is_new_, false))
    store_.set_environment(trainer_.config_.environment);
  metadata.hparams = Dict{{"trainer", without_packages(sources.config)},
                          {"model", trainer_.model().hyperparameters()}};
  // A resumed run logs only what follows the checkpoint, so all before it must be on disk.
  if (session != nullptr) session->engine.with_loggers([](Logger& logger) { logger.save(); });
  if (awaited) {
    store_.save_and_wait(checkpoint, std::move(destinations), std::move(metadata));
  } else {
    store_.save(std::move(checkpoint), std::move(destinations), std::move(metadata));
  }
}

void Trainer::Checkpointer::carry_out(bool awaited) {
  if (settling_) return;
  settling_ = true;
  const auto done = c10::make_scope_exit([&] { settling_ = false; });
  const auto announce = [&] {
    for (const SavedCheckpoint& saved : store_.take_finished()) {
      const InHook guard(trainer_.metrics(), {"on_checkpoint_saved"});
      const auto metadata =
          saved.metadata ? std::optional(metadata_path(saved.path)) : std::nullopt;
      for (const auto& callback : Callbacks(trainer_.callbacks())) {
        callback->on_checkpoint_saved(trainer_, saved.path, metadata);
      }
    }
  };
  for (const bool weights_only : {false, true}) {
    if (requests_[weights_only].empty()) continue;
    std::vector<Destination> destinations = std::exchange(requests_[weights_only], {});
    // The previous files are announced while they exist, since this save may prune them.
    store_.wait();
    announce();
    commit(std::move(destinations), weights_only, awaited);
  }
  announce();
}

void Trainer::Checkpointer::wait() {
  carry_out(/*awaited=*/true);
  store_.wait();
  settle();
}

void Trainer::Checkpointer::remove(const std::filesystem::path& path, bool metadata) {
  wait();
  store_.remove(path, metadata);
}

std::vector<std::filesystem::path> Trainer::Checkpointer::paths_named(std::string_view keyword) {
  std::vector<std::filesystem::path> paths;
  for (const auto& callback : Callbacks(trainer_.callbacks())) {
    std::ranges::copy(callback->checkpoints_named(trainer_, keyword), std::back_inserter(paths));
  }
  return paths;
}

Dict Trainer::Checkpointer::read(const std::filesystem::path& path) {
  LoadedState content = store_.load(path);
  if (!content.state.is_dict()) throw IoError(concat(path.string(), " is not a checkpoint"));
  for (const std::string& skipped : content.skipped)
    warn(concat(path.string(), ": passed over ", skipped));
  loaded = path;
  inform("restoring from " + path.string());
  return std::move(content.state.as_dict());
}

std::vector<std::filesystem::path> Trainer::Checkpointer::paths_by_age() {
  std::vector<std::filesystem::path> paths = requeue_checkpoints(trainer_.settings().folder);
  for (const char* keyword : {"last", "any"}) {
    std::ranges::copy_if(paths_named(keyword), std::back_inserter(paths),
                         [](const auto& path) { return std::filesystem::exists(path); });
  }
  std::ranges::stable_sort(paths, std::greater(),
                           [](const auto& path) { return std::filesystem::last_write_time(path); });
  return paths;
}

Dict Trainer::Checkpointer::read_first_intact(const std::vector<std::filesystem::path>& paths) {
  for (size_t i = 0; i + 1 < paths.size(); ++i) {
    try {
      return read(paths[i]);
    } catch (const IoError& error) {
      warn(concat(error.what(), "; trying an earlier checkpoint"));
    }
  }
  // If this fails too, starting afresh would throw away a run that might yet be recovered.
  return read(paths.back());
}

std::optional<Dict> Trainer::Checkpointer::load(const std::string& source, bool restarted) {
  loaded.reset();
  std::optional<Dict> checkpoint;
  if (trainer_.is_global_zero()) checkpoint = choose_and_read(source, restarted);
  const Value path = trainer_.collectives().broadcast(loaded ? loaded->string() : Value());
  if (!checkpoint && !path.is_null()) checkpoint = read(path.as_string());
  return checkpoint;
}

std::optional<Dict> Trainer::Checkpointer::choose_and_read(const std::string& source,
                                                           bool restarted) {
  if (restarted) {
    if (const auto paths = paths_by_age(); !paths.empty()) return read_first_intact(paths);
  }
  if (source == "none") return std::nullopt;
  if (source != "last" && source != "best") {
    // A file that the user named stays, though the one behind a link is pruned as usual.
    if (!std::filesystem::is_symlink(source))
      protected_ = std::filesystem::weakly_canonical(source);
    return read(std::filesystem::absolute(source));
  }
  std::vector<std::filesystem::path> paths = paths_named(source);
  if (source == "best" && paths.empty() && !trainer_.settings().primary_metric) {
    inform("no metric ranks this run's checkpoints, so the latest stands in for the best");
    paths = paths_named("last");
  }
  if (source == "best" && !paths.empty()) return read(paths.front());
  if (source == "last") {
    for (auto& path : paths_named("any")) {
      if (std::ranges::count(paths, path) == 0) paths.push_back(std::move(path));
    }
  }
  if (!paths.empty()) return read_first_intact(paths);
  if (source == "last" && trainer_.entry() == Entry::fit) return std::nullopt;
  throw UsageError(
      concat("this run has no ", source,
             " checkpoint; pass a model and no ckpt_path to use its weights as they are"));
}

}  // namespace nt
