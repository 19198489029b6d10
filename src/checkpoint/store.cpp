#include "nshtrainer/checkpoint/store.hpp"

#include <unistd.h>

#include <utility>

#include "checkpoint/commit.hpp"
#include "checkpoint/sidecar.hpp"
#include "checkpoint/snapshot.hpp"
#include "nshtrainer/support/background.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"

namespace nt {

struct CheckpointStore::State {
  std::shared_ptr<CheckpointIO> io;
  pid_t process = ::getpid();
  std::vector<SavedCheckpoint> finished;
  // The writer's thread has these three to itself until it is joined.
  Snapshots snapshots;
  std::unique_ptr<Commit> commit;
  std::exception_ptr error;
  Background writer;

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

void CheckpointStore::save(const Value& state, std::vector<Destination> destinations,
                           std::optional<CheckpointMetadata> metadata) {
  wait();
  if (destinations.empty()) return;
  State& own = *state_;
  auto commit = std::make_unique<Commit>(*own.io, std::move(destinations), std::move(metadata));
  const bool in_background = own.io->in_background() && is_plain_state(state);
  Value snapshot = in_background ? own.snapshots.take(state) : Value();
  own.commit = std::move(commit);
  own.process = ::getpid();
  if (!in_background) {
    own.run_commit(state);
    wait();
    return;
  }
  own.writer.start([&own, snapshot = std::move(snapshot)]() mutable {
    own.run_commit(std::exchange(snapshot, {}));
    own.snapshots.rest();
  });
}

void CheckpointStore::complete(Destination destination) {
  wait();
  Commit commit(*state_->io, {std::move(destination)}, std::nullopt);
  commit.clear_remains();
  commit.link_and_prune();
  for (const std::string& warning : commit.warnings) warn(warning);
}

void CheckpointStore::wait() {
  if (state_->inherited_a_save()) {
    const State* abandoned = state_.release();
    state_ = std::make_unique<State>(abandoned->io);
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
  verify_checkpoint(path);
  return state_->io->load(path);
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
