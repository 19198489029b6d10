#include <pybind11/stl.h>

#include "adapters/data_source.hpp"
#include "adapters/hooks.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt::python {
namespace {

class PyModel final : public PyDataSource<PyHooks<Model>> {
 public:
  explicit PyModel(const py::dict& hooks) : PyDataSource(hooks, hooks) {}

  StepOutput run_step(Stage stage, const Batch& batch, const BatchPosition& position) override {
    py::object returned = call_at(steps_[stage], position, from_batch(batch));
    StepOutput output;
    if (stage != Stage::train) {
      output.data = Value::object(std::move(returned));
      return output;
    }
    output = to_training_output(returned);
    if (automatic_ && !output.data.is_null() && !returned.contains("loss")) {
      throw UsageError("training_step returned a dict without the key \"loss\"; add it");
    }
    return output;
  }

  bool has_step(Stage stage) const override { return static_cast<bool>(steps_[stage]); }

  Optimizers configure_optimizers() override {
    call("configure_optimizers");  // It gives them to the run itself.
    automatic_ = py::bool_(call("automatic_optimization"));
    return {run().optimizers(), run().schedulers()};
  }

  void on_save_checkpoint(Run& run, Dict& checkpoint) override {
    checkpoint.update(to_tree(call("stored_hparams")).as_dict());
    if (checkpoint.contains("nshtrainer")) {
      checkpoint["nshtrainer"].as_dict()["layer_versions"] = to_tree(call("layer_versions"));
    }
    PyDataSource::on_save_checkpoint(run, checkpoint);
  }
  void on_load_checkpoint(Run& run, Dict& checkpoint) override {
    PyDataSource::on_load_checkpoint(run, checkpoint);
    const Value* own = checkpoint.find("nshtrainer");
    const Value* versions = own != nullptr ? own->find("layer_versions") : nullptr;
    saved_versions_ = versions != nullptr ? *versions : Value();
  }

  void configure_model() override { call("configure_model"); }

  NamedTensors parameter_list() const override {
    NamedTensors list;
    for (const py::handle item : call("parameter_list")) {
      const auto [name, parameter] = item.cast<std::pair<std::string, py::object>>();
      list.emplace_back(name, to_tensor(parameter));
    }
    return list;
  }

  std::vector<at::Tensor> buffer_list() const override { return to_tensors(call("buffer_list")); }
  std::vector<Layer> layers() const override {
    std::vector<Layer> layers;
    for (const py::handle item : call("layers")) {
      const auto [name, child] = item.cast<std::pair<std::string, py::object>>();
      Layer& layer = layers.emplace_back(name, type_name(child));
      layer.training = py::bool_(child.attr("training"));
      layer.parameters = to_tensors(child.attr("parameters")());
    }
    return layers;
  }

  StatefulMetrics stateful_metrics() const override {
    StatefulMetrics metrics;
    for (const auto& [name, metric] : py::dict(call("stateful_metrics"))) {
      metrics.emplace(name.cast<std::string>(), adapt_metric(metric));
    }
    return metrics;
  }

  std::vector<std::pair<at::Tensor, double>> shared_parameters() const override {
    std::vector<std::pair<at::Tensor, double>> shared;
    for (const py::handle item : call("shared_parameters")) {
      const auto [parameter, uses] = item.cast<std::pair<py::object, double>>();
      shared.emplace_back(to_tensor(parameter), uses);
    }
    return shared;
  }

  Value state_dict() const override { return to_tree(call("state_dict")); }
  void load_state_dict(const Value& state) override {
    call("load_state_dict", state, saved_versions_);
  }
  Value hyperparameters() const override { return to_tree(call("hyperparameters")); }
  void place(const Placement& to) override {
    call("place", from_device(to.device), from_dtype(to.floating_type));
  }
  void enter_evaluation(Stage stage) override { call("enter_evaluation", name_of(stage)); }
  void leave_evaluation(Stage stage) override { call("leave_evaluation", name_of(stage)); }
  bool automatic_optimization() const override { return automatic_; }

  void transfer_batch(Batch& batch, const Placement& placement, const BatchPosition& at) override {
    if (transfer_batch_) {
      batch = Batch(PyBatch{transfer_batch_(from_batch(batch), from_device(placement.device),
                                            from_dtype(placement.floating_type),
                                            placement.channels_last, at.loader.value_or(0))});
    } else {
      Model::transfer_batch(batch, placement, at);
    }
  }

  void backward(const at::Tensor& loss) override {
    if (!backward_arguments_.empty()) {
      hook("backward_with")(from_tensor(loss), *backward_arguments_);
    } else if (backward_) {
      backward_(from_tensor(loss));
    } else {
      run_autograd(loss);
    }
  }

  void optimizer_step(Optimizer& optimizer, const Closure& closure,
                      const BatchPosition& at) override {
    if (optimizer_step_) {
      optimizer_step_(run().current_epoch(), at.index, from_optimizer(optimizer),
                      PyClosure(closure).function());
    } else {
      Model::optimizer_step(optimizer, closure, at);
    }
  }

  void optimizer_zero_grad(Optimizer& optimizer, const BatchPosition& at) override {
    if (optimizer_zero_grad_) {
      optimizer_zero_grad_(run().current_epoch(), at.index, from_optimizer(optimizer));
    } else {
      Model::optimizer_zero_grad(optimizer, at);
    }
  }

  void configure_gradient_clipping(Optimizer& optimizer,
                                   const std::optional<Clipping>& clipping) override {
    if (clipping_) {
      clipping_(from_optimizer(optimizer));
    } else {
      Model::configure_gradient_clipping(optimizer, clipping);
    }
  }

  void lr_scheduler_step(Scheduler& scheduler, std::optional<double> metric) override {
    if (lr_scheduler_step_) {
      lr_scheduler_step_(from_scheduler(scheduler), metric);
    } else {
      Model::lr_scheduler_step(scheduler, metric);
    }
  }

  void on_validation_model_zero_grad() override { call("on_validation_model_zero_grad"); }

 private:
  void run_autograd(const at::Tensor& loss) {
    try {
      const py::gil_scoped_release released;
      Model::backward(loss);
    } catch (...) {
      // Torch leaves a gradient hook's error pending, and no Python hook can run until it is taken.
      if (PyErr_Occurred() != nullptr) throw py::error_already_set();
      throw;
    }
  }

  PerStage<py::object> steps_ = {
      {hook("training_step"), hook("validation_step"), hook("test_step"), hook("predict_step")}};
  py::object transfer_batch_ = hook("transfer_batch");
  py::object backward_ = hook("backward");
  py::list backward_arguments_ = call("backward_arguments");  // Filled by `manual_backward`.
  py::object optimizer_step_ = hook("optimizer_step");
  py::object optimizer_zero_grad_ = hook("optimizer_zero_grad");
  py::object clipping_ = hook("configure_gradient_clipping");
  py::object lr_scheduler_step_ = hook("lr_scheduler_step");
  bool automatic_ = true;
  Value saved_versions_;  // Of the layers in the checkpoint that is being restored.
};

}  // namespace

std::shared_ptr<Model> adapt_model(const py::dict& hooks) {
  return std::make_shared<PyModel>(hooks);
}

}  // namespace nt::python
