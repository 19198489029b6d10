#pragma once

// The names that the manual's C++ samples use without declaring them.

#include "helpers.hpp"
#include "nshtrainer/nshtrainer.hpp"

namespace manual {

struct Model : nt::Module<nt::NoHparams, nt::Example> {
  nt::MLP net =
      register_module("net", nt::MLP({4, 8, 1}, {.nonlinearity = nt::TanhNonlinearityConfig{}}));

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    return at::mse_loss(net->forward(batch.data), batch.target);
  }
  void validation_step(const nt::Example& batch, int64_t index) override {
    log("val/loss", training_step(batch, index).loss);
  }
  nt::Value predict_step(const nt::Example& batch, int64_t) override {
    return net->forward(batch.data);
  }
  nt::Optimizers configure_optimizers() override {
    return nt::SGDConfig{.lr = 0.1}.create({{parameters()}});
  }
};

struct MyCallback : nt::Callback {};

/// Makes a new folder the working one while it lives.
class InOwnFolder {
 public:
  InOwnFolder() { std::filesystem::current_path(folder_.path()); }
  ~InOwnFolder() { std::filesystem::current_path(previous_); }

 private:
  nt::test::TempFolder folder_;
  std::filesystem::path previous_ = std::filesystem::current_path();
};

class Sample : InOwnFolder, public testing::Test {
 protected:
  nt::test::Captured captured;
  Model model;
  at::Tensor weights = model.parameters()[0];
  at::Tensor biases = model.parameters()[1];
  nt::TensorLoader train{at::randn({20, 4}), at::randn({20, 1}), {.batch_size = 4}};
  nt::TensorLoader validation = train;
  nt::TensorLoader& loader = train;
  nt::Trainer trainer{nt::TrainerConfig{.max_epochs = 1}};
  nt::Run& run = trainer;
  const char* program = "train";
  const char** argv = &program;
  int argc = 1;
};

}  // namespace manual
