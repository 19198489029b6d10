#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "trainer/fit_loop.hpp"

namespace nt {
namespace {

// The settings that decide which batches make which update.
Dict batching_of(const RunState& state) {
  const BatchCounts& counts = state.batch_counts[Stage::train];
  return {{"accumulate_grad_batches", state.schedule.accumulate_grad_batches},
          {"the number of ranks", state.collectives->ranks().world_size},
          {"the number of batches per epoch", to_value(counts.empty() ? std::nullopt : counts[0])}};
}

// Returns the position in this run's batches that matches the saved one.
int64_t convert_position(Dict before, const Dict& now, int64_t batches) {
  if (!before.contains("the number of ranks")) before["the number of ranks"] = 1;
  for (const auto& [setting, value] : now) {
    if (before.at(setting) == value) continue;
    warn(concat(setting.as_string(), " was ", before.at(setting).summary(), " and is now ",
                value.summary(), ", so the resumed run is not bit-exact"));
  }
  const Value& old_length = before.at("the number of batches per epoch");
  const Value& new_length = now.at("the number of batches per epoch");
  if (old_length.is_null() || new_length.is_null()) return batches;
  return batches * new_length.as_int() / std::max<int64_t>(old_length.as_int(), 1);
}

}  // namespace

Value FitLoop::state_dict() const {
  if (!frozen_.is_null()) return frozen_;
  if (!resumed_.is_null()) return resumed_;
  Dict bookmarks;
  engine_.with_loggers([&](Logger& logger) {
    Value mark = logger.bookmark();
    if (mark.is_null()) return;
    Value& marks = bookmarks[logger.name()];
    if (marks.is_null()) marks = List();
    marks.as_list().push_back(std::move(mark));
  });
  Value loader;
  if (fetcher_) {
    loader = fetcher_->loader_state();
  } else if (train_loader_ != nullptr) {
    loader = train_loader_->state_dict();
  }
  return Dict{{"progress", to_value(progress_)},
              {"last_batch", state_.last_batch},
              {"batching", batching_of(state_)},
              {"generators", engine_.generators.state(state_.device)},
              {"epoch_generators", epoch_generators_},
              {"pass_generators", pass_generators_},
              {"order_seed", engine_.seeds.order},
              {"loader", std::move(loader)},
              {"window", updater_.state_dict()},
              {"metrics", state_.metrics.state_dict(engine_.model.stateful_metrics())},
              {"loggers", std::move(bookmarks)}};
}

void FitLoop::load_state_dict(Value state) {
  progress_ = from_value<Progress>(state.at("progress"));
  state_.last_batch = state.at("last_batch").as_bool();
  if (progress_.phase == Phase::in_batch) {
    warn("the checkpoint was saved during a batch, so the resumed run is not bit-exact");
    progress_.phase = Phase::between_batches;
    state_.last_batch = false;
    state.as_dict()["window"] = {};
  }
  const Value* order = state.find("order_seed");
  if (order != nullptr && state.at("batching").at("the number of ranks") != 1)
    engine_.seeds.order = order->as_int();
  updater_.load_state_dict(state.at("window"));
  resumed_ = std::move(state);
}

// This comes after the start hooks, so that what they draw or log again leaves no trace.
void FitLoop::restore_running_state() {
  if (resumed_.is_null()) return;
  const Value saved = std::exchange(resumed_, {});
  if (!fetcher_) {
    convert_position(saved.at("batching").as_dict(), batching_of(state_), 0);
    const Value& loader = saved.at("loader");
    if (!loader.is_null()) engine_.loaders(Stage::train)[0].load_state_dict(loader);
  }
  std::map<std::string, size_t> seen;
  engine_.with_loggers([&](Logger& logger) {
    const Value* marks = saved.at("loggers").find(logger.name());
    const size_t index = seen[logger.name()]++;
    if (marks != nullptr && index < marks->as_list().size()) logger.rewind(marks->as_list()[index]);
  });
  state_.metrics.load_state_dict(saved.at("metrics"), engine_.model.stateful_metrics());
  engine_.generators.restore(saved.at("generators").as_dict(), state_.device);
}

void FitLoop::resume_pass(DataLoader& loader, Pass pass) {
  pass.skip = progress_.batches =
      convert_position(resumed_.at("batching").as_dict(), batching_of(state_), pass.skip);
  if (const Value& saved = resumed_.at("loader"); !saved.is_null()) loader.load_state_dict(saved);
  if (const std::string caveat = loader.resume_caveat(); !caveat.empty()) {
    inform("resuming within an epoch: " + caveat);
  }
  pass_generators_ = resumed_.at("pass_generators").as_dict();
  engine_.generators.restore(pass_generators_, state_.device);
  start_fetching(loader, pass);
  // With no batch used, the sampler has yet to draw from the generators as they now stand.
  if (pass.skip == 0) resumed_.as_dict()["generators"] = engine_.generators.state(state_.device);
  restore_running_state();
}

}  // namespace nt
