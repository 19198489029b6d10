#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/core/hooks.hpp"

namespace nt {

/// Adds behaviour to a run without touching its model.
class NT_API Callback : public Hooks {
 public:
  /// Decides when a callback runs, relative to others.
  enum class Role {
    ordinary,
    monitor,     ///< Sees the end of a training epoch after the model, with all metrics logged.
    checkpoint,  ///< A monitor that runs after every other callback.
  };

  /// This callback's role.
  virtual Role role() const { return Role::ordinary; }
  /// Whether this callback is of the class of `other`, and so may stand in for it.
  virtual bool is_kind_of(const Callback& other) const;

  /// The short validation that precedes training begins.
  virtual void on_sanity_check_start(Run&) {}
  /// The sanity check ends.
  virtual void on_sanity_check_end(Run&) {}
  /// An entry point is failing; the error propagates afterwards.
  virtual void on_exception(Run&, const std::exception_ptr&) {}
  /// A checkpoint is complete on disk, as is its metadata file if that path is given.
  virtual void on_checkpoint_saved(Run&, const std::filesystem::path&,
                                   const std::optional<std::filesystem::path>&) {}

  /// This callback's checkpoints that the keyword `best` or `last` stands for, in order of choice.
  virtual std::vector<std::filesystem::path> checkpoints_named(Run&, std::string_view) {
    return {};
  }

  /// The name under which checkpoints hold this callback's state.
  virtual std::string state_key() const;
  /// What a checkpoint should hold, or null.
  virtual Value state_dict() const { return {}; }
  /// Restores what `state_dict` gave.
  virtual void load_state_dict(const Value&) {}
};

/// Callbacks in the order in which they run.
using Callbacks = std::vector<std::shared_ptr<Callback>>;

}  // namespace nt
