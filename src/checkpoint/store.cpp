#include "nshtrainer/checkpoint/store.hpp"

#include <unistd.h>

#include <utility>

#include "checkpoint/commit.hpp"
#include "checkpoint/sidecar.hpp"
#include "checkpoint/snapshot.hpp"
#include "checkpoint/tree.hpp"
#include "nshtrainer/support/background.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"

namespace nt {

struct CheckpointStore::State {
  std::shared_ptr<CheckpointIO> io;
  std::shared_ptr<const std::string> environment;
  pid_t process = ::getpid();
  std::vector<SavedCheckpoint> finished;
  // The writer's thread has these three to itself until it is joined.
  Snapshots snapshots;
  std::unique_ptr<Commit> commit;
  std::exception_ptr error;
  Background writer;

  void begin_commit(std::vector<Destination> destinations,
                    std::optional<CheckpointMetadata> metadata) {
    commit =
        std::make_unique<Commit>(*io, std::move(destinations), std::move(metadata), environment);
    process = ::getpid();
  }

  void run_commit(const Value& state) {
    try {
      commit->run(state);
    } catch (...) {
      error = std::current_exception();
    }
  }

  // A forked child has the save's memory, perhaps half changed, but not its thread.
  bool inherited_a_save() const { return commit && process != ::getpid(); }
};

CheckpointStore::CheckpointStore(std::shared_ptr<CheckpointIO> io)
    : state_(std::make_unique<State>(std::move(io))) {}

CheckpointStore::~CheckpointStore() {
  try {
    wait();
  } catch (...) {
    report(Severity::error, "a checkpoint was not saved: " + message_of(std::current_exception()));
  }
}

void CheckpointStore::set_environment(const EnvironmentConfig& environment) {
  state_->environment = std::make_shared<std::string>(sidecar::format_environment(environment));
}

void CheckpointStore::save_and_wait(const Value& state, std::vector<Destination> destinations,
                                    std::optional<CheckpointMetadata> metadata) {
  wait();
  if (destinations.empty()) return;
  state_->begin_commit(std::move(destinations), std::move(metadata));
  state_->run_commit(state);
  wait();
}

void CheckpointStore::save(Value state, std::vector<Destination> destinations,
                           std::optional<CheckpointMetadata> metadata) {
  wait();
  if (destinations.empty()) return;
  State& own = *state_;
  if (!own.io->in_background() || !make_plain(state)) {
    save_and_wait(state, std::move(destinations), std::move(metadata));
    return;
  }
  Value snapshot = own.snapshots.take(std::move(state));
  own.begin_commit(std::move(destinations), std::move(metadata));
  own.writer.start([&own, snapshot = std::move(snapshot)]() mutable {
    own.run_commit(std::exchange(snapshot, {}));
    own.snapshots.rest();
  });
}

void CheckpointStore::complete(Destination destination) {
  wait();
  Commit commit(*state_->io, {std::move(destination)}, std::nullopt, nullptr);
  commit.clear_remains();
  commit.link_and_prune();
  for (const std::string& warning : commit.warnings) warn(warning);
}

bool CheckpointStore::is_writing(const std::filesystem::path& path) const {
  return state_->commit && state_->commit->writes(path);
}

void CheckpointStore::wait() {
  if (state_->inherited_a_save()) {
    const State* abandoned = state_.release();
    state_ = std::make_unique<State>(abandoned->io, abandoned->environment);
  }
  if (!state_->commit) return;
  state_->writer.wait();
  const std::unique_ptr<Commit> commit = std::move(state_->commit);
  const std::exception_ptr error = std::exchange(state_->error, nullptr);
  for (SavedCheckpoint& saved : commit->saved) state_->finished.push_back(std::move(saved));
  for (const std::string& warning : commit->warnings) warn(warning);
  if (error) std::rethrow_exception(error);
}

std::vector<SavedCheckpoint> CheckpointStore::take_finished() {
  if (!state_->writer.busy()) wait();
  return std::exchange(state_->finished, {});
}

LoadedState CheckpointStore::load(const std::filesystem::path& path) {
  wait();
  Background verifier;
  verifier.start([&] { verify_checkpoint(path); });
  // Hashing takes as long as reading, and the built-in reader is safe on a damaged file.
  if (!state_->io->survives_damage()) verifier.wait();
  try {
    LoadedState loaded = state_->io->load(path);
    verifier.wait();
    return loaded;
  } catch (...) {
    verifier.wait();
    throw;
  }
}

void CheckpointStore::remove(const std::filesystem::path& path, bool metadata) {
  wait();
  const auto remove_data = [&] { state_->io->remove(path); };
  if (metadata) {
    sidecar::remove_along(path, remove_data);
  } else {
    remove_data();
  }
}

}  // namespace nt
