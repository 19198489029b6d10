#pragma once

#include <string>
#include <vector>

#include "nshtrainer/core/plugin.hpp"
#include "nshtrainer/core/stage.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

class Model;
class Run;
struct Placement;

/// How the ranks on one machine are started, if no launcher has started them.
enum class StartMethod {
  popen,  ///< Each runs the whole program again.
  spawn,  ///< Each is a new process that runs one entry point; in C++, the same as `popen`.
  fork,   ///< Each is a copy of the caller that runs one entry point.
};

/// The methods' names.
constexpr std::array<const char*, 3> enum_names(StartMethod) { return {"popen", "spawn", "fork"}; }

/// How a strategy's ranks come together.
struct LaunchOptions {
  StartMethod start_method = StartMethod::popen;
  /// The longest that a rank waits for the others.
  Duration timeout = std::chrono::minutes(30);
};

/// What a rank brings to an update.
struct Contribution {
  /// The factor that makes its gradients a sum of terms, each multiplied by its weight.
  double scale = 1;
  /// The sum of those weights.
  double weight = 1;
  /// Numbers that travel with the gradients, and come back summed over the ranks.
  std::vector<double> notes;
};

/// How the work of a run is spread over its ranks. This base is a single process.
class NT_API Strategy : public Plugin {
 public:
  /// The name, as in `TrainerConfig.strategy`.
  virtual std::string name() const { return "single_device"; }
  /// How its ranks start; nothing for a strategy that runs alone.
  virtual std::optional<LaunchOptions> launch_options() const { return std::nullopt; }

  /// Whether each rank holds only a part of the run's state, so that none can save it alone.
  virtual bool is_sharded() const { return false; }

  /// Puts the model on its device.
  virtual void place(Model& model, const Placement& placement);
  /// Takes charge of the model, once it is on its device and before a checkpoint is loaded.
  virtual void set_up(Run&) {}
  /// Takes charge of the optimizers, after `on_fit_start` and before their state is loaded.
  virtual void set_up_optimizers(Run&) {}
  /// The entry point has succeeded, and its last hook has run.
  virtual void finish() {}
  /// Lets go of the model, however the entry point ends.
  virtual void tear_down() {}
  /// A pass over a stage's data is about to begin.
  virtual void begin_pass(Run&, Stage) {}
  /// This rank has evaluated the last of its batches from a loader; others may have more.
  virtual void end_evaluation_loader() {}

  /// The weight that a batch's loss is measured against, given this rank's, or 0 for no loss.
  virtual double agree_on_weight(double own) { return own; }
  /// Announces that `combine_gradients`, with this scale, follows the next backward.
  virtual void expect_last_backward(double) {}
  /// Gives every rank the weighted mean of the ranks' gradients, and sums the weight and the notes.
  virtual void combine_gradients(Run&, Contribution&) {}
  /// Whether backward has run since the gradients were last combined.
  virtual bool has_local_gradients() const { return false; }
  /// Runs the closure, if any, and updates the weights.
  virtual void step(Optimizer& optimizer, const Closure& closure);

  /// This rank's part of a parameter. If it is sharded, no element is in two ranks' parts.
  virtual at::Tensor own_weight(const at::Tensor& parameter) const { return parameter; }
  /// The same part of its gradient, to be changed in place; undefined if it has none.
  virtual at::Tensor own_gradient(const at::Tensor& parameter) const { return parameter.grad(); }
  /// Those parts, for the parameters that have a gradient.
  std::vector<at::Tensor> own_gradients(const std::vector<at::Tensor>& parameters) const;
  /// Makes the optimizer's next step leave the weights alone.
  virtual void drop_gradients(Optimizer& optimizer);
  /// The p-norm of each tensor of which these are parts, stacked. All ranks must ask.
  virtual at::Tensor norms_of(const std::vector<at::Tensor>& parts, double p) const;
  /// The p-norm of all those tensors' elements together.
  at::Tensor total_norm(const std::vector<at::Tensor>& parts, double p = 2) const;

  /// The model's state, whole at least on rank 0. All ranks must ask.
  virtual Value weights_to_save(const Model& model) const;
  /// Loads a model's whole state.
  virtual void load_weights(Model& model, const Value& state);
  /// The optimizer's state, whole at least on rank 0. All ranks must ask.
  virtual Value state_to_save(const Optimizer& optimizer) const { return optimizer.state_dict(); }
  /// Loads an optimizer's whole state.
  virtual void load_state(Optimizer& optimizer, const Value& state) {
    optimizer.load_state_dict(state);
  }
};

}  // namespace nt
