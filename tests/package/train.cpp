// A user's program, with an fmt and a spdlog of its own in the same file as nshtrainer.
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <nshtrainer/nshtrainer.hpp>

struct Regression : nt::Module<nt::NoHparams, nt::Example> {
  nt::MLP net = register_module("net", nt::MLP({8, 1}));

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    return at::mse_loss(net->forward(batch.data), batch.target);
  }
  nt::Optimizers configure_optimizers() override {
    return nt::AdamWConfig{.lr = 5e-2}.create({{parameters()}});
  }
};

int main() {
  const auto x = at::randn({1000, 8});
  const auto y = x.sum(1, true);
  nt::TensorLoader loader(x, y, {.batch_size = 32, .shuffle = true});
  Regression model;
  nt::Trainer({.max_epochs = 5}).fit(model, loader);

  const auto loss = at::mse_loss(model.net->forward(x), y).item<double>();
  spdlog::info(fmt::format("loss {:.3g}, with fmt {}", loss, FMT_VERSION));
  return loss < 0.1 ? 0 : 1;
}
