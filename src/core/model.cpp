#include "nshtrainer/core/model.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

Model::Model() : self_(this, [](Model*) {}) {}
Model::Model(const Model&) : Model() {}

void Model::transfer_batch(Batch& batch, const Placement& placement, const BatchPosition&) {
  batch.place(placement);
}

void Model::backward(const at::Tensor& loss) { loss.backward(); }

void Model::optimizer_step(Optimizer& optimizer, const Closure& closure, const BatchPosition&) {
  run().step_optimizer(optimizer, closure);
}

void Model::optimizer_zero_grad(Optimizer& optimizer, const BatchPosition&) {
  optimizer.zero_grad();
}

void Model::configure_gradient_clipping(Optimizer& optimizer,
                                        const std::optional<Clipping>& clipping) {
  if (clipping) run().clip_gradients(optimizer, *clipping);
}

void Model::lr_scheduler_step(Scheduler& scheduler, std::optional<double> metric) {
  scheduler.step(metric);
}

void Model::on_validation_model_zero_grad() {
  for (const auto& [name, parameter] : parameter_list()) parameter.mutable_grad().reset();
}

Run& Model::run() const {
  if (run_ == nullptr) {
    throw UsageError("the model is not in a run; this works only inside a Trainer's entry points");
  }
  return *run_;
}

MetricLog& Model::metrics() const { return run().metrics(); }

void Model::log_dict(const MetricMap& values, const LogOptions& options) const {
  for (const auto& [name, value] : values) log(name, value, options);
}

}  // namespace nt
