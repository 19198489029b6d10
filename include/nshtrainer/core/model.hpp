#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nshtrainer/core/callback.hpp"
#include "nshtrainer/core/loader.hpp"
#include "nshtrainer/core/metric_log.hpp"
#include "nshtrainer/core/optimizer.hpp"
#include "nshtrainer/core/settings.hpp"

namespace nt {

/// One submodule of a model, for its summary.
struct Layer {
  std::string name;
  std::string type;
  std::vector<at::Tensor> parameters;
  bool training = true;
};

/// A model as the loop sees it. C++ programs derive from `nt::Module`, which implements this.
class NT_API Model : public Hooks, public DataSource {
 public:
  Model();
  /// A copy belongs to no run.
  Model(const Model& other);
  Model& operator=(const Model&) = delete;

  /// Runs a stage's step on a batch.
  virtual StepOutput run_step(Stage stage, const Batch& batch, const BatchPosition& position) = 0;
  /// Whether the model has a step for the stage.
  virtual bool has_step(Stage) const { return true; }
  /// Makes the optimizers and schedulers, at the start of a fit.
  virtual Optimizers configure_optimizers() { return {}; }
  /// Callbacks that belong with the model; each replaces the trainer's of its class.
  virtual Callbacks configure_callbacks() { return {}; }
  /// Builds layers that the constructor left out, before a checkpoint is loaded.
  virtual void configure_model() {}

  /// The parameters, each once.
  virtual NamedTensors parameter_list() const = 0;
  /// The tensors besides parameters that belong to it, such as running statistics.
  virtual std::vector<at::Tensor> buffer_list() const = 0;
  /// Every submodule, under its dotted name.
  virtual std::vector<Layer> layers() const = 0;
  /// The parameters and buffers by name, sharing their memory with the model.
  virtual Value state_dict() const = 0;
  /// Copies saved parameters and buffers in.
  virtual void load_state_dict(const Value& state) = 0;
  /// The settings that loggers and checkpoints record, or null.
  virtual Value hyperparameters() const { return {}; }
  /// The stateful metrics that a checkpoint should hold, so that it can resume within an epoch.
  virtual StatefulMetrics stateful_metrics() const { return {}; }
  /// Parameters that several layers use, each with the number to divide its gradient by.
  virtual std::vector<std::pair<at::Tensor, double>> shared_parameters() const { return {}; }
  /// Moves the parameters and buffers.
  virtual void place(const Placement& placement) = 0;
  /// Switches to evaluation mode for a stage.
  virtual void enter_evaluation(Stage stage) = 0;
  /// Gives each submodule back the mode that it had.
  virtual void leave_evaluation(Stage stage) = 0;

  /// Whether the loop runs backward and the optimizer, or `training_step` does.
  virtual bool automatic_optimization() const { return true; }
  /// Puts a batch on the device.
  virtual void transfer_batch(Batch& batch, const Placement& placement, const BatchPosition&);
  /// Computes gradients.
  virtual void backward(const at::Tensor& loss);
  /// Takes an update. An override must pass the closure on to `run().step_optimizer`.
  virtual void optimizer_step(Optimizer& optimizer, const Closure& closure, const BatchPosition&);
  /// Drops the previous update's gradients.
  virtual void optimizer_zero_grad(Optimizer& optimizer, const BatchPosition&);
  /// Clips the gradients as the trainer's config asks.
  virtual void configure_gradient_clipping(Optimizer& optimizer,
                                           const std::optional<Clipping>& clipping);
  /// Steps a scheduler.
  virtual void lr_scheduler_step(Scheduler& scheduler, std::optional<double> metric);
  /// Frees the gradients' memory before validation.
  virtual void on_validation_model_zero_grad();

  /// The run that this model is in; throws a UsageError outside one.
  Run& run() const;
  /// Logs a number, a one-element tensor or a stateful metric.
  template <class T>
  void log(std::string_view name, T&& value, const LogOptions& options = {}) const {
    metrics().log(name, std::forward<T>(value), options);
  }
  /// Logs several values alike.
  void log_dict(const MetricMap& values, const LogOptions& options = {}) const;
  /// Applies a prefix or options to the `log` calls made while the result lives.
  LogScope log_context(LogContext context) const { return {metrics(), std::move(context)}; }

  /// Joins a run, or with null leaves it; for the trainer.
  void attach(Run* run) { run_ = run; }
  /// A pointer that expires with this model; for the trainer.
  std::weak_ptr<Model> weak() const { return self_; }

 private:
  MetricLog& metrics() const;

  Run* run_ = nullptr;
  std::shared_ptr<Model> self_;
};

}  // namespace nt
