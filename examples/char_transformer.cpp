// Trains a transformer to predict the next character of a text, and lets it write. Try --help.

#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include <iostream>

#include "nshtrainer/nshtrainer.hpp"
#include "nshtrainer/support/files.hpp"

namespace {

namespace nn = torch::nn;

struct TransformerConfig {
  int64_t context = 64;
  int64_t width = 96;
  int64_t heads = 4;
  int64_t layers = 3;
  nt::OptimizerConfig optimizer = nt::AdamWConfig{.lr = 3e-3};

  static void describe(nt::Fields<TransformerConfig>& f) {
    using T = TransformerConfig;
    f.add("context", &T::context, "The characters that a prediction sees.").at_least(1);
    f.add("width", &T::width, "The features of each character.").at_least(1);
    f.add("heads", &T::heads, "The attention heads.").at_least(1);
    f.add("layers", &T::layers, "The blocks.").at_least(1);
    f.add("optimizer", &T::optimizer, "How the weights are updated.");
    f.rule([](const T& config) -> std::string {
      return config.width % config.heads == 0 ? "" : "width must be a multiple of heads";
    });
  }
};

/// Causal attention and then an MLP, each normalised first and added to its input.
class Block : public nn::Module {
 public:
  Block(int64_t width, int64_t heads)
      : heads_(heads),
        norm_(register_module("norm", nn::LayerNorm(nn::LayerNormOptions({width})))),
        qkv_(register_module("qkv", nn::Linear(width, 3 * width))),
        out_(register_module("out", nn::Linear(width, width))),
        mlp_(register_module(
            "mlp", nt::MLP({width, 4 * width, width}, {.nonlinearity = nt::GELUNonlinearityConfig{},
                                                       .ln = "pre",
                                                       .residual = true}))) {}

  at::Tensor forward(const at::Tensor& x) {
    const auto qkv = qkv_(norm_(x)).unflatten(2, {3, heads_, -1}).permute({2, 0, 3, 1, 4}).unbind();
    const auto mixed =
        at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2], {}, 0, /*is_causal=*/true);
    return mlp_(x + out_(mixed.transpose(1, 2).flatten(2)));
  }

 private:
  int64_t heads_;
  nn::LayerNorm norm_;
  nn::Linear qkv_;
  nn::Linear out_;
  nt::MLP mlp_;
};

class Transformer : public nt::Module<TransformerConfig, nt::Example> {
 public:
  /// `alphabet` has the byte that each class stands for.
  Transformer(const TransformerConfig& config, const at::Tensor& alphabet)
      : Module(config),
        alphabet_(register_buffer("alphabet", alphabet)),
        tokens_(register_module("tokens", nn::Embedding(alphabet.numel(), config.width))),
        places_(register_parameter("places", at::randn({config.context, config.width}))) {
    for (int64_t i = 0; i < config.layers; ++i)
      layers_->push_back(Block(config.width, config.heads));
    layers_->push_back(nn::LayerNorm(nn::LayerNormOptions({config.width})));
    layers_->push_back(nn::Linear(config.width, alphabet.numel()));
    register_module("layers", layers_);
  }

  nt::StepOutput training_step(const nt::Example& batch, int64_t) override {
    const auto loss = loss_of(batch);
    log("train/loss", loss, {.prog_bar = true});
    return loss;
  }

  void validation_step(const nt::Example& batch, int64_t) override {
    log("val/loss", loss_of(batch), {.prog_bar = true});
  }

  nt::Optimizers configure_optimizers() override {
    const int64_t steps = run().estimated_stepping_batches().value();
    const nt::LRSchedulerConfig schedule = nt::LinearWarmupCosineDecayLRSchedulerConfig{
        .warmup_duration = nt::StepsConfig{steps / 20}, .max_duration = nt::StepsConfig{steps}};
    const auto optimizer = hparams().optimizer.create(parameters());
    return {optimizer, {schedule.create(optimizer, run())}};
  }

  /// Draws characters one by one, to follow those of `prompt`.
  std::string write(const at::Tensor& prompt, int64_t length, double temperature) {
    const at::NoGradGuard no_gradients;
    at::Tensor window = prompt.to(places_.device());
    std::string text;
    while (std::ssize(text) < length) {
      window = window.slice(0, -hparams().context);
      const auto next =
          (logits(window.unsqueeze(0))[0][-1] / temperature).softmax(0).multinomial(1);
      text += static_cast<char>(alphabet_.index_select(0, next).item<uint8_t>());
      window = at::cat({window, next});
    }
    return text;
  }

 private:
  at::Tensor logits(const at::Tensor& text) {
    return layers_->forward(tokens_(text) + places_.slice(0, 0, text.size(1)));
  }

  at::Tensor loss_of(const nt::Example& batch) {
    return at::cross_entropy_loss(logits(batch.data).flatten(0, 1), batch.target.flatten());
  }

  at::Tensor alphabet_;
  nn::Embedding tokens_;
  at::Tensor places_;
  nn::Sequential layers_;
};

struct Experiment {
  std::filesystem::path data = "/usr/share/games/fortunes/cookie";
  double temperature = 0.7;
  TransformerConfig model;
  nt::EMACallbackConfig ema = {.decay = 0.98};
  nt::TrainerConfig trainer = {.seed = 0,
                               .primary_metric = nt::MetricConfig{"val/loss"},
                               .max_steps = 2000,
                               .val_check_interval = int64_t{250},
                               .check_val_every_n_epoch = std::nullopt,
                               .gradient_clip_val = 1.0};

  static void describe(nt::Fields<Experiment>& f) {
    f.add("data", &Experiment::data, "A text file. The default comes with Debian's `fortunes`.");
    f.add("temperature", &Experiment::temperature, "How boldly the model writes.").above(0);
    f.add("model", &Experiment::model, "The transformer.");
    f.add("ema", &Experiment::ema, "The average of the weights that validates and writes.");
    f.add("trainer", &Experiment::trainer, "The run.");
  }
};

at::Tensor read_bytes(const std::filesystem::path& path, int64_t at_least) {
  std::string text = std::filesystem::exists(path) ? nt::read_file(path) : "";
  if (std::ssize(text) < at_least) {
    throw std::runtime_error(path.string() + " is missing or shorter than " +
                             std::to_string(at_least) +
                             " bytes. Run `sudo apt install fortunes`, or pass --data FILE.");
  }
  return at::from_blob(text.data(), {std::ssize(text)}, at::kByte).clone();
}

/// Stretches of the text that start every `stride` characters, and the same moved on by one.
nt::TensorLoader windows(const at::Tensor& text, int64_t context, int64_t stride, bool shuffle) {
  return {text.slice(0, 0, -1).unfold(0, context, stride),
          text.slice(0, 1).unfold(0, context, stride),
          {.batch_size = 32, .shuffle = shuffle}};
}

}  // namespace

int main(int argc, char** argv) try {
  const auto config = nt::parse_command_line<Experiment>(argc, argv);
  if (!config) return 0;
  const int64_t context = config->model.context;
  const auto [alphabet, text] = at::_unique(read_bytes(config->data, 20 * context),
                                            /*sorted=*/true, /*return_inverse=*/true);
  const int64_t split = text.numel() * 9 / 10;

  const auto ema = std::make_shared<nt::EMACallback>(config->ema);
  nt::Trainer trainer(config->trainer, {.callbacks = {ema}});
  Transformer model(config->model, alphabet);
  auto validation = windows(text.slice(0, split), context, context, /*shuffle=*/false);
  trainer.fit(model, windows(text.slice(0, 0, split), context, 1, /*shuffle=*/true), validation);
  const double loss = trainer.validate(model, validation, {.verbose = false}).at(0).at("val/loss");

  ema->apply_averages(trainer);
  std::cout << "validation loss: " << loss << "\n\n"
            << model.write(text.slice(0, split, split + context), 400, config->temperature) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
