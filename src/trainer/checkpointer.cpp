#include "trainer/checkpointer.hpp"

#include <c10/core/GradMode.h>
#include <c10/util/ScopeExit.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/links.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/checkpoint_contents.hpp"
#include "trainer/rank_state.hpp"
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

bool Trainer::Checkpointer::is_taken(const std::filesystem::path& path) const {
  const auto asks = [&](const Destination& destination) {
    return in_real_folder(destination.path) == in_real_folder(path);
  };
  return std::filesystem::exists(path) || store_.is_writing(path) ||
         std::ranges::any_of(requests_[false], asks) || std::ranges::any_of(requests_[true], asks);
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

void Trainer::Checkpointer::announce_finished() {
  for (const SavedCheckpoint& saved : store_.take_finished()) {
    const InHook guard(trainer_.metrics(), {"on_checkpoint_saved"});
    const auto metadata = saved.metadata ? std::optional(metadata_path(saved.path)) : std::nullopt;
    for (const auto& callback : Callbacks(trainer_.callbacks())) {
      callback->on_checkpoint_saved(trainer_, saved.path, metadata);
    }
  }
}

void Trainer::Checkpointer::finish_earlier() {
  if (std::exchange(settling_, true)) return;
  const auto done = c10::make_scope_exit([&] { settling_ = false; });
  store_.wait();
  announce_finished();
}

void Trainer::Checkpointer::carry_out(bool awaited) {
  // The previous files are announced while they exist, since these saves may prune them.
  if (!requests_[0].empty() || !requests_[1].empty()) finish_earlier();
  if (std::exchange(settling_, true)) return;
  const auto done = c10::make_scope_exit([&] { settling_ = false; });
  for (const bool weights_only : {false, true}) {
    if (requests_[weights_only].empty()) continue;
    commit(std::exchange(requests_[weights_only], {}), weights_only, awaited);
  }
  announce_finished();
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

}  // namespace nt
