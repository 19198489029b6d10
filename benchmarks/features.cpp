// Runs one job of features.py, given as JSON, and prints its seconds and peak megabytes.

#include <ATen/ATen.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>

#include <iostream>

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/nshtrainer.hpp"
#include "nshtrainer/support/files.hpp"

namespace {

constexpr int64_t kBatch = 32;
constexpr int64_t kInputs = 32;
constexpr int64_t kClasses = 4;

class Classifier : public nt::Module<nt::NoHparams, nt::Example> {
 public:
  explicit Classifier(const nt::Dict& job) {
    const int64_t width = job.at("width").as_int();
    using torch::nn::Linear, torch::nn::ReLU;
    net_ = register_module(
        "net", torch::nn::Sequential(Linear(kInputs, width), ReLU(), Linear(width, width), ReLU(),
                                     Linear(width, kClasses)));
    for (int64_t i = 0; i < job.at("tensors").as_int(); ++i) {
      small_.push_back(register_parameter("small" + std::to_string(i), at::zeros({8})));
    }
    for (int64_t i = 0; i < job.at("metrics").as_int(); ++i) {
      names_.push_back("metric" + std::to_string(i));
    }
  }

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    const at::Tensor loss = loss_of(batch);
    log("loss", loss);
    for (const std::string& name : names_) log(name, loss, {.on_step = true, .on_epoch = true});
    return small_.empty() ? loss : loss + at::cat(small_).sum();
  }
  void validation_step(const nt::Example& batch, int64_t) override { log("score", loss_of(batch)); }
  void test_step(const nt::Example& batch, int64_t) override { log("score", loss_of(batch)); }
  nt::Value predict_step(const nt::Example& batch, int64_t) override {
    return net_->forward(batch.data);
  }
  nt::Optimizers configure_optimizers() override {
    return nt::AdamWConfig{.lr = 1e-3}.create({{parameters()}});
  }

 private:
  at::Tensor loss_of(const nt::Example& batch) {
    return at::cross_entropy_loss(net_->forward(batch.data), batch.target);
  }

  torch::nn::Sequential net_;
  std::vector<at::Tensor> small_;
  std::vector<std::string> names_;
};

struct Samples {
  size_t size() const { return x.size(0); }
  nt::Example get(int64_t index) const { return {x[index] * 2, y[index]}; }
  at::Tensor x;
  at::Tensor y;
};

nt::Loaders make_loader(const nt::Dict& job, int64_t batches) {
  const Samples data{at::randn({batches * kBatch, kInputs}),
                     at::randint(kClasses, {batches * kBatch}, at::kLong)};
  const nt::Value& workers = job.at("workers");
  if (workers.is_null()) return nt::TensorLoader(data.x, data.y, {.batch_size = kBatch});
  return nt::DatasetLoader(data, {.batch_size = kBatch, .workers = workers.as_int()});
}

template <class Action>
double seconds_of(const Action& action) {
  const auto started = nt::Clock::now();
  action();
  return nt::Duration(nt::Clock::now() - started).count();
}

double time_job(const nt::Dict& job) {
  const std::string& action = job.at("action").as_string();
  nt::Dict fields = job.at("config").as_dict();
  fields.update({{"max_epochs", job.at("epochs")}, {"accelerator", "cpu"}});
  if (action == "configure") {
    nt::write_file("config.json", nt::format_json(fields));
    return seconds_of([] { nt::Trainer(nt::from_json_file<nt::TrainerConfig>("config.json")); });
  }
  const auto trainer = [&] { return nt::Trainer(nt::from_value<nt::TrainerConfig>(fields)); };
  Classifier model(job);
  const nt::Loaders loader = make_loader(job, job.at("batches").as_int());
  const nt::Loaders validation =
      job.at("validates").as_bool() ? make_loader(job, 2) : nt::Loaders();
  if (action == "fit") return seconds_of([&] { trainer().fit(model, loader, validation); });
  if (action == "validate") return seconds_of([&] { trainer().validate(model, loader); });
  if (action == "test") return seconds_of([&] { trainer().test(model, loader); });
  if (action == "predict") return seconds_of([&] { trainer().predict(model, loader); });
  nt::Trainer first = trainer();
  first.fit(model, loader);
  const double saving = seconds_of([&] { first.save_checkpoint("saved.ckpt"); });
  if (action == "save") return saving;
  return seconds_of([&] { trainer().fit(model, loader, {.ckpt_path = "saved.ckpt"}); });
}

double peak_mebibytes() {
  constexpr std::string_view kKey = "VmHWM:";
  const std::string status = nt::read_file("/proc/self/status");
  return std::stod(status.substr(status.find(kKey) + kKey.size())) / 1024;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const nt::Dict job = nt::parse_json(arguments.at(0)).as_dict();
  if (job.at("warm_up").as_bool()) {
    nt::Dict small = job;
    small.update({{"batches", 2}, {"epochs", 1}, {"width", 8}, {"tensors", 0}});
    time_job(small);
  }
  const double seconds = time_job(job);
  std::cout << seconds << ' ' << peak_mebibytes() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
