#pragma once

#include <filesystem>
#include <memory>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/core/plugin.hpp"

namespace nt {

/// Decides how checkpoints are stored. This base writes `torch.save` files on the training thread.
class NT_API CheckpointIO : public Plugin {
 public:
  /// Turns a state into bytes, which the store hashes and commits atomically.
  virtual void write(const Value& state, const ByteSink& sink);

  /// Override this, and return true, to put the state at `path` by your own means and in place of
  /// `write`. Whether a crash can leave half a file is then up to you.
  virtual bool save(const Value& state, const std::filesystem::path& path);

  /// Reads a checkpoint, which the store has verified.
  virtual LoadedState load(const std::filesystem::path& path);

  /// Removes a checkpoint that is no longer wanted; the store removes its metadata.
  virtual void remove(const std::filesystem::path& path);

  /// Whether `load` may start while the store is still verifying the file.
  virtual bool survives_damage() const { return false; }

  /// Whether saving and pruning may run on another thread, with a snapshot of the state.
  virtual bool in_background() const { return false; }
};

/// Runs another plugin off the training thread. This is the default.
class NT_API BackgroundCheckpointIO final : public CheckpointIO {
 public:
  explicit BackgroundCheckpointIO(
      std::shared_ptr<CheckpointIO> inner = std::make_shared<CheckpointIO>())
      : inner_(std::move(inner)) {}

  void write(const Value& state, const ByteSink& sink) override { inner_->write(state, sink); }
  bool save(const Value& state, const std::filesystem::path& path) override {
    return inner_->save(state, path);
  }
  LoadedState load(const std::filesystem::path& path) override { return inner_->load(path); }
  void remove(const std::filesystem::path& path) override { inner_->remove(path); }
  bool survives_damage() const override;
  bool in_background() const override { return true; }

 private:
  std::shared_ptr<CheckpointIO> inner_;
};

}  // namespace nt
