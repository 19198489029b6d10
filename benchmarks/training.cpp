// Times one epoch of one C++ contender, for training.py:
//   nshtrainer_bench nshtrainer|libtorch DATA_FILE BATCH_SIZE WIDTH...

#include <torch/data/dataloader.h>
#include <torch/data/datasets.h>
#include <torch/data/transforms/stack.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adamw.h>

#include <iostream>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/nshtrainer.hpp"

namespace {

struct Workload {
  at::Tensor x;
  at::Tensor y;
  int64_t batch_size = 0;
  std::vector<int64_t> widths;
};

torch::nn::Sequential make_network(const std::vector<int64_t>& widths) {
  torch::nn::Sequential net;
  for (size_t i = 1; i < widths.size(); ++i) {
    if (i > 1) net->push_back(torch::nn::ReLU());
    net->push_back(torch::nn::Linear(widths[i - 1], widths[i]));
  }
  return net;
}

class Timed : public nt::Module<nt::NoHparams, nt::Example> {
 public:
  explicit Timed(const Workload& work) : net_(register_module("net", make_network(work.widths))) {}

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    const auto loss = at::cross_entropy_loss(net_->forward(batch.data), batch.target);
    log("loss", loss);
    return loss;
  }
  nt::Optimizers configure_optimizers() override {
    return nt::AdamWConfig{.lr = 1e-3}.create({{parameters()}});
  }
  void on_train_start(nt::Run&) override { started = nt::Clock::now(); }

  nt::Clock::time_point started;

 private:
  torch::nn::Sequential net_;
};

nt::Duration time_nshtrainer(const Workload& work) {
  Timed model(work);
  nt::Trainer({.max_epochs = 1})
      .fit(model,
           nt::TensorLoader(work.x, work.y, {.batch_size = work.batch_size, .shuffle = true}));
  return nt::Clock::now() - model.started;
}

struct Rows : torch::data::datasets::Dataset<Rows> {
  explicit Rows(const Workload& work) : x(work.x), y(work.y) {}
  nt::Example get(size_t i) override {
    return {x[static_cast<int64_t>(i)], y[static_cast<int64_t>(i)]};
  }
  std::optional<size_t> size() const override { return x.size(0); }
  at::Tensor x;
  at::Tensor y;
};

nt::Duration time_libtorch(const Workload& work) {
  auto net = make_network(work.widths);
  torch::optim::AdamW optimizer(net->parameters(), 1e-3);
  const auto loader = torch::data::make_data_loader(
      Rows(work).map(torch::data::transforms::Stack<>()), work.batch_size);
  const auto started = nt::Clock::now();
  for (const nt::Example& batch : *loader) {
    optimizer.zero_grad();
    at::cross_entropy_loss(net->forward(batch.data), batch.target).backward();
    optimizer.step();
  }
  return nt::Clock::now() - started;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const nt::Value data = nt::read_torch_file(arguments.at(1)).state;
  Workload work{nt::as_tensor(data.at("x")), nt::as_tensor(data.at("y")),
                std::stoll(arguments.at(2))};
  for (size_t i = 3; i < arguments.size(); ++i) work.widths.push_back(std::stoll(arguments[i]));

  const auto time = arguments[0] == "libtorch" ? time_libtorch : time_nshtrainer;
  const int64_t warm_up = 50 * work.batch_size;
  time({work.x.slice(0, 0, warm_up), work.y.slice(0, 0, warm_up), work.batch_size, work.widths});
  const double seconds = time(work).count();
  std::cout << seconds << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
