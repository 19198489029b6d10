// Trains the classifier with an optimizer and a callback of its own. Files and the command line
// treat them as they do built-in ones: try --help, --print-config or model.optimizer.lr=1e-4.

#include <iostream>

#include "classifier.hpp"

namespace {

/// Lion (Chen et al., 2023) moves each weight by the sign of its momentum.
void lion_update(const nt::Dict& options, std::span<nt::ParamSlot> slots) {
  const double lr = options.at("lr").as_double();
  const nt::List& betas = options.at("betas").as_list();
  for (auto& [param, grad, state] : slots) {
    at::Tensor& momentum = (*state)["exp_avg"];
    if (!momentum.defined()) momentum = at::zeros_like(param);
    param.sub_(grad.lerp(momentum, betas[0].as_double()).sign_(), lr);
    momentum.lerp_(grad, 1 - betas[1].as_double());
  }
}

struct LionConfig {
  double lr = 3e-4;
  std::array<double, 2> betas = {0.9, 0.99};

  std::shared_ptr<nt::Optimizer> create(std::vector<nt::ParamGroup> groups) const {
    const nt::Dict defaults = {{"lr", lr}, {"betas", nt::to_value(betas)}};
    return std::make_shared<nt::NativeOptimizer>("Lion", lion_update, defaults, std::move(groups));
  }

  static void describe(nt::Fields<LionConfig>& f) {
    f.tag("lion");
    f.add("lr", &LionConfig::lr, "The size of a step.").above(0);
    f.add("betas", &LionConfig::betas, "The momentum's share in the step, and in its next value.");
  }
};

/// Ends the fit once the validation accuracy is good enough.
class StopAtTarget : public nt::Callback {
 public:
  explicit StopAtTarget(double target) : target_(target) {}

  void on_validation_end(nt::Run& run) override {
    if (run.sanity_checking()) return;
    if (run.metrics().require("val/acc", "StopAtTarget") >= target_) run.request_stop();
  }

 private:
  double target_;
};

struct StopAtTargetConfig {
  double accuracy = 0.87;

  std::shared_ptr<nt::Callback> create(const nt::RunSettings&) const {
    return std::make_shared<StopAtTarget>(accuracy);
  }

  static void describe(nt::Fields<StopAtTargetConfig>& f) {
    f.tag("stop_at_target");
    f.add("accuracy", &StopAtTargetConfig::accuracy, "The accuracy that ends the fit.").at_most(1);
  }
};

}  // namespace

int main(int argc, char** argv) try {
  nt::OptimizerConfig::register_class<LionConfig>();
  nt::CallbackConfig::register_class<StopAtTargetConfig>();

  fashion_mnist::Experiment defaults;
  defaults.model.optimizer = LionConfig{};
  defaults.trainer.callbacks = {StopAtTargetConfig{}};
  const auto config = nt::parse_command_line(argc, argv, defaults);
  if (!config) return 0;
  auto data = fashion_mnist::load_splits(config->data);

  nt::Trainer trainer(config->trainer);
  fashion_mnist::Classifier model(config->model);
  trainer.fit(model, data.train, data.validation);
  trainer.test(model, data.test);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
