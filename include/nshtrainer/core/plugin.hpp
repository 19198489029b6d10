#pragma once

#include <memory>
#include <optional>
#include <string>

#include "nshtrainer/core/optimizer.hpp"

namespace nt {

/// A part of the trainer that can be swapped out.
class NT_API Plugin {
 public:
  virtual ~Plugin() = default;
};

/// Holds some thread-local setting in force until it is destroyed.
class NT_API Scope {
 public:
  virtual ~Scope() = default;
};

/// Decides the floating types of a run. This base leaves everything as it is.
class NT_API Precision : public Plugin {
 public:
  /// The name, as in `TrainerConfig.precision`.
  virtual std::string name() const { return "32-true"; }
  /// The type to which parameters and floating inputs are converted, if any.
  virtual std::optional<c10::ScalarType> floating_type() const { return std::nullopt; }
  /// The settings under which each step runs, or null.
  virtual std::unique_ptr<Scope> step_scope() { return nullptr; }

  /// Whether losses are scaled, so that an update may be cancelled.
  virtual bool scales_loss() const { return false; }
  /// The loss to run backward from.
  virtual at::Tensor scale(const at::Tensor& loss) { return loss; }
  /// Takes the scale out of the optimizer's gradients, at most once per update.
  virtual void unscale(Optimizer&) {}
  /// Adapts the scale to the unscaled gradients, and says whether they are fit to apply.
  virtual bool accept_update(Optimizer&) { return true; }

  /// The name under which checkpoints hold this plugin's state.
  virtual std::string state_key() const { return "Precision"; }
  /// What a checkpoint should hold, or null.
  virtual Value state_dict() const { return {}; }
  /// Restores what `state_dict` gave.
  virtual void load_state_dict(const Value&) {}
};

}  // namespace nt
