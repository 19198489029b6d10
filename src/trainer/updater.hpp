#pragma once

#include "trainer/engine.hpp"

namespace nt {

/// Turns training batches into updates: accumulation, backward, clipping and the optimizer's step.
class Updater {
 public:
  explicit Updater(Engine& engine) : engine_(engine), state_(engine.state) {}

  /// Asks the model for its optimizers, and checks that they suit the settings.
  void configure();
  /// Trains on a batch, and updates if it fills the accumulation window or is the epoch's last.
  StepOutput train(const Batch& batch, const BatchPosition& position);
  /// Applies what has accumulated, for a loader that ended before its length said it would.
  void flush(const BatchPosition& position);
  /// Whether gradients are waiting for more batches.
  bool accumulating() const { return window_.batches > 0; }
  /// Whether overflow cancelled the latest update.
  bool last_update_cancelled() const { return cancelled_; }

  /// See `Run::backward`.
  void backward(const at::Tensor& loss, bool share);
  /// See `Run::step_optimizer`.
  void step_optimizer(Optimizer& optimizer, const Closure& closure);

  /// The unfinished window with its gradients, or null.
  Value state_dict() const;
  /// Restores what `state_dict` gave.
  void load_state_dict(const Value& state);

 private:
  // Each loss is weighted relative to the window's first, which keeps float16 gradients in range.
  struct Window {
    int64_t size = 1;
    int64_t batches = 0;
    double unit = 0;
    double weight = 0;
  };

  at::Tensor backward_weighted(StepOutput& output, double earlier_weight, bool completes);
  void update(const Closure& closure, const BatchPosition& position);
  void prepare_gradients(Optimizer& optimizer);
  bool has_peers() const { return state_.collectives->connected(); }
  Contribution contribution() const;
  void combine_gradients(const at::Tensor& loss);

  Engine& engine_;
  RunState& state_;
  Window window_;
  bool automatic_ = true;
  bool cancelled_ = false;
  /// The loss over all ranks, which a line search must see for them to take the same steps.
  at::Tensor shared_loss_;
};

}  // namespace nt
