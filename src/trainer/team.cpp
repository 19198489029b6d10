#include "trainer/team.hpp"

#include <set>
#include <thread>

#include "distributed/group_collectives.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/rank.hpp"
#include "nshtrainer/support/signals.hpp"

namespace nt {
namespace {

// A job that is started again runs its whole program again, so even a finished fit keeps its note
// until the process ends of its own accord.
struct JobNotes {
  JobNotes() = default;
  JobNotes(const JobNotes&) = delete;
  JobNotes& operator=(const JobNotes&) = delete;
  ~JobNotes() {
    if (may_restart) return;
    for (const auto& note : written) note->finish();
  }

  std::set<std::shared_ptr<JobNote>> written;
  bool may_restart = false;
};

JobNotes job_notes;

// After training on several ranks, a script may evaluate on one.
bool has_had_peers = false;

std::shared_ptr<Strategy> strategy_of(const TrainerConfig& config) {
  if (!config.strategy) return strategy_named("auto");
  if (const auto* name = std::get_if<std::string>(&*config.strategy)) return strategy_named(*name);
  return std::get<StrategyConfig>(*config.strategy)->create_strategy();
}

// The config without what differs each time that the program starts.
Value chosen_settings(TrainerConfig config) {
  config.id.reset();
  config.environment = {};
  return to_public_value(config);
}

// The rank whose death broke a collective is found a moment later.
std::optional<std::string> earlier_failure(World& world, const std::exception_ptr& error) {
  using namespace std::chrono_literals;
  Clock::time_point deadline = Clock::now();
  try {
    std::rethrow_exception(error);
  } catch (const CollectiveError&) {
    deadline += 1s;
  } catch (...) {
    return std::nullopt;
  }
  while (!world.first_failure() && Clock::now() < deadline) std::this_thread::sleep_for(20ms);
  return world.first_failure();
}

}  // namespace

Trainer::Team::Team(TrainerConfig& config, RunState& state,
                    std::shared_ptr<ClusterEnvironment> cluster,
                    std::shared_ptr<FrontEnd> front_end)
    : state_(state),
      cluster_(std::move(cluster)),
      front_end_(std::move(front_end)),
      devices_(config),
      id_(*config.id) {
  const Ranks ranks = choose_ranks(config);
  const bool keeps_files = !state.settings.barebones && !state.settings.fast_dev_run;
  if (const auto job = cluster_->job_id(); job && ranks.global == 0 && keeps_files) {
    note_ = std::make_shared<JobNote>(state.settings.folder.parent_path(),
                                      JobAttempt{*job, cluster_->restart_count()}, id_,
                                      chosen_settings(config));
    id_ = note_->run_id();
  }
  if (ranks.world_size > 1) join(ranks);
  config.id = id_;
  take_place(ranks);
}

Ranks Trainer::Team::choose_ranks(const TrainerConfig& config) {
  state_.strategy = strategy_of(config);
  const auto* name = config.strategy ? std::get_if<std::string>(&*config.strategy) : nullptr;
  const bool automatic = !config.strategy || (name != nullptr && *name == "auto");
  RankRequest request{.devices = devices_.count()};
  if (config.num_nodes > 1 || !config.auto_determine_num_nodes) request.nodes = config.num_nodes;

  Ranks ranks;
  const std::optional<LaunchOptions> launch = state_.strategy->launch_options();
  if (!launch && (request.devices > 1 || request.nodes > 1)) {
    throw UsageError("the strategy is for one device, but devices or num_nodes asks for more");
  }
  const bool goes_alone = automatic && has_had_peers && request.devices == 1 && !request.nodes;
  if (launch && !goes_alone) {
    if (!request.devices && !cluster_->launches_ranks()) {
      request.devices = !automatic || front_end_->prefers_all_devices() ? devices_.available() : 1;
    }
    ranks = cluster_->ranks(request);
    launch_ = *launch;
  }
  if (ranks.world_size == 1 && (automatic || state_.strategy->is_sharded())) {
    if (!automatic) {
      warn("there is one rank, so " + state_.strategy->name() + " shards and offloads nothing");
    }
    state_.strategy = std::make_shared<Strategy>();
  }
  return ranks;
}

void Trainer::Team::join(const Ranks& ranks) {
  if (!cluster_->launches_ranks()) {
    launch_.start_method = front_end_->start_method(launch_.start_method);
    temporary_ = launch_.start_method != StartMethod::popen;
  }
  if (temporary_ && ranks.nodes > 1) {
    throw UsageError("ranks that are spawned or forked stay on one machine; use strategy ddp");
  }
  if (!temporary_) {
    has_had_peers |= ranks.world_size > ranks.nodes;
    world_ = World::shared(*cluster_, ranks, launch_.timeout);
    id_ = world_->share(id_);
  }
}

void Trainer::Team::take_place(const Ranks& ranks) {
  state_.device = devices_.device(ranks.local);
  state_.collectives = std::make_shared<Collectives>(ranks);
  if (ranks.world_size > 1) set_process_rank(ranks.global);
  front_end_->identify(id_, ranks);
}

void Trainer::Team::enter() {
  failed_ = false;
  const int64_t size = state_.collectives->ranks().world_size;
  if (size == 1 || state_.collectives->connected()) return;
  if (temporary_) {
    world_ = World::temporary(size, launch_.timeout);
    world_->share(id_);
  }
  if (!cluster_->launches_ranks()) front_end_->start_ranks(*world_, launch_.start_method);
  if (temporary_) take_place(world_->ranks());
  state_.collectives = connect_ranks(*world_, state_.device, launch_.timeout, front_end_);
}

void Trainer::Team::disconnect() {
  state_.metrics.connect(nullptr);
  state_.collectives = std::make_shared<Collectives>(state_.collectives->ranks());
}

std::exception_ptr Trainer::Team::fail(const std::exception_ptr& error) {
  if (!world_ || std::exchange(failed_, true)) return error;
  // Ranks stop for a signal together, so they can still save together.
  if (interruption_in(error)) {
    world_->expect_stop();
    return error;
  }
  disconnect();
  if (const auto cause = earlier_failure(*world_, error)) {
    return std::make_exception_ptr(CollectiveError("stopped after a failure of " + *cause));
  }
  world_->report_failure(message_of(error));
  return error;
}

void Trainer::Team::leave(const std::exception_ptr& error) {
  const std::optional<Interruption> cause = error ? interruption_in(error) : std::nullopt;
  const bool is_first_rank = state_.collectives->ranks().global == 0;
  // A failing machine shows as an error. Where restarts are not counted, the job's next command
  // would then pass for one.
  const bool failed = error && !cause && cluster_->restart_count();
  if (failed || cause > Interruption::interrupt) job_notes.may_restart = true;
  // A launcher may kill all ranks once one has left, so none does until rank 0 has saved.
  if (!error || cause) state_.collectives->barrier();
  if (cause == Interruption::requeue) {
    if (is_first_rank) cluster_->requeue();
    state_.collectives->barrier();
  }
  if (!temporary_ || !world_) return;
  disconnect();
  if (!is_first_rank) front_end_->end_process(error && !cause ? 1 : 0);
  front_end_->release_groups();
  const std::shared_ptr<World> world = std::exchange(world_, nullptr);
  if (!error) world->wait();
}

bool Trainer::Team::begin_fit(const Dict& hyperparameters) {
  if (!note_ || state_.collectives->ranks().global != 0) return false;
  job_notes.written.insert(note_);
  return note_->begin(hyperparameters);
}

}  // namespace nt
