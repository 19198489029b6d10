// One C++ contender of training.py, which it serves just as contenders.py does:
//   nshtrainer_bench cpp-nshtrainer|cpp-libtorch WORKLOAD DEVICE

#include <torch/data/dataloader.h>
#include <torch/data/datasets.h>
#include <torch/data/transforms/stack.h>
#include <torch/optim/adamw.h>

#include <iomanip>
#include <iostream>

#include "networks.hpp"
#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/nn/state_dict.hpp"
#include "nshtrainer/nshtrainer.hpp"

namespace {

struct Job {
  torch::nn::Sequential net;
  at::Tensor x;
  at::Tensor y;
  int64_t batch_size = 0;
  bool shuffle = false;
  std::string device;
};

struct Result {
  double loss = 0;
  nt::Duration time;
};

// ddp.py starts several.
int64_t count_ranks() {
  const char* ranks = std::getenv("WORLD_SIZE");
  return ranks != nullptr ? std::stoi(ranks) : 1;
}

at::Tensor loss_of(const at::Tensor& logits, const at::Tensor& y) {
  if (y.dim() > 1) return at::cross_entropy_loss(logits.flatten(0, 1), y.flatten());
  return at::cross_entropy_loss(logits, y);
}

// Reading the loss waits for the device.
Result finish(nt::Clock::time_point started, const at::Tensor& loss) {
  return {loss.item<double>(), nt::Clock::now() - started};
}

class Timed : public nt::Module<nt::NoHparams, nt::Example> {
 public:
  explicit Timed(const Job& job) : net_(register_module("net", job.net)) {}

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    loss_ = loss_of(net_->forward(batch.data), batch.target);
    log("loss", loss_);
    return loss_;
  }
  nt::Optimizers configure_optimizers() override {
    return nt::AdamWConfig{.lr = 1e-3}.create({{parameters()}});
  }
  void on_train_start(nt::Run&) override { started_ = nt::Clock::now(); }
  void on_train_epoch_end(nt::Run&) override { result = finish(started_, loss_); }

  Result result;

 private:
  torch::nn::Sequential net_;
  at::Tensor loss_;
  nt::Clock::time_point started_;
};

Result with_nshtrainer(const Job& job) {
  Timed model(job);
  nt::TrainerConfig config{.max_epochs = 1};
  config.accelerator = job.device;
  config.devices = count_ranks();
  nt::Trainer(config).fit(
      model,
      nt::TensorLoader(job.x, job.y, {.batch_size = job.batch_size, .shuffle = job.shuffle}));
  return model.result;
}

struct Rows : torch::data::datasets::Dataset<Rows> {
  explicit Rows(const Job& job) : x(job.x), y(job.y) {}
  nt::Example get(size_t i) override {
    return {x[static_cast<int64_t>(i)], y[static_cast<int64_t>(i)]};
  }
  std::optional<size_t> size() const override { return x.size(0); }
  at::Tensor x;
  at::Tensor y;
};

template <class Sampler>
Result with_libtorch(const Job& job) {
  const c10::Device device(job.device);
  torch::nn::Sequential net = job.net;
  net->to(device);
  torch::optim::AdamW optimizer(net->parameters(), 1e-3);
  const auto loader = torch::data::make_data_loader<Sampler>(
      Rows(job).map(torch::data::transforms::Stack<>()), job.batch_size);
  const auto started = nt::Clock::now();
  at::Tensor loss;
  for (nt::Example& batch : *loader) {
    if (!device.is_cpu()) batch = {batch.data.to(device), batch.target.to(device)};
    optimizer.zero_grad();
    loss = loss_of(net->forward(batch.data), batch.target);
    loss.backward();
    optimizer.step();
  }
  return finish(started, loss);
}

Result train(const std::string& contender, const Job& job) {
  using torch::data::samplers::RandomSampler;
  using torch::data::samplers::SequentialSampler;
  if (contender == "cpp-nshtrainer") return with_nshtrainer(job);
  return job.shuffle ? with_libtorch<RandomSampler>(job) : with_libtorch<SequentialSampler>(job);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const nt::Value data = nt::read_torch_file("data.pt").state;
  const int64_t batch_size = data.at("batch_size").as_int();
  int64_t steps = 0;
  bool shuffle = false;
  while (std::cin >> steps >> shuffle) {
    const auto first_rows = [&](const char* name) {
      return nt::as_tensor(data.at(name)).slice(0, 0, steps * batch_size * count_ranks());
    };
    Job job{networks::named(arguments.at(1)),
            first_rows("x"),
            first_rows("y"),
            batch_size,
            shuffle,
            arguments.at(2)};
    nt::load_state_dict(*job.net, data.at("weights").as_dict());
    const Result result = train(arguments.at(0), job);
    std::cout << std::setprecision(9) << "\nresult " << result.time.count() << ' ' << result.loss
              << '\n'
              << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
