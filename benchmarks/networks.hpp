// The networks of workloads.py, with the same names for their weights.

#pragma once

#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/batchnorm.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/conv.h>
#include <torch/nn/modules/embedding.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>
#include <torch/nn/modules/pooling.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace networks {

namespace nn = torch::nn;

inline nn::Sequential mlp(const std::vector<int64_t>& widths) {
  nn::Sequential net;
  for (size_t i = 1; i < widths.size(); ++i) {
    if (i > 1) net->push_back(nn::ReLU());
    net->push_back(nn::Linear(widths[i - 1], widths[i]));
  }
  return net;
}

inline nn::Sequential cnn() {
  nn::Sequential net;
  for (const auto& [from, to] : {std::pair(1, 32), std::pair(32, 64)}) {
    net->push_back(nn::Conv2d(nn::Conv2dOptions(from, to, 3).padding(1)));
    net->push_back(nn::BatchNorm2d(to));
    net->push_back(nn::ReLU());
    net->push_back(nn::MaxPool2d(2));
  }
  net->push_back(nn::Flatten());
  net->extend(*mlp({3136, 128, 10}));
  return net;
}

inline nn::LayerNorm layer_norm(int64_t width) { return nn::LayerNorm(std::vector{width}); }

struct Embeddings : nn::Module {
  Embeddings(int64_t vocabulary, int64_t context, int64_t width)
      : tokens(register_module("tokens", nn::Embedding(vocabulary, width))),
        positions(register_module("positions", nn::Embedding(context, width))) {}

  at::Tensor forward(const at::Tensor& x) { return tokens(x) + positions->weight; }

  nn::Embedding tokens;
  nn::Embedding positions;
};

struct Block : nn::Module {
  Block(int64_t width, int64_t heads)
      : heads(heads),
        qkv(register_module("qkv",
                            nn::Sequential(layer_norm(width), nn::Linear(width, 3 * width)))),
        out(register_module("out", nn::Linear(width, width))),
        mlp(register_module("mlp", nn::Sequential(layer_norm(width), nn::Linear(width, 4 * width),
                                                  nn::GELU(), nn::Linear(4 * width, width)))) {}

  at::Tensor forward(at::Tensor x) {
    std::vector<at::Tensor> parts = qkv->forward(x).chunk(3, 2);
    for (at::Tensor& part : parts) part = part.unflatten(2, {heads, -1}).transpose(1, 2);
    const at::Tensor mixed =
        at::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, /*is_causal=*/true);
    x = x + out(mixed.transpose(1, 2).flatten(2));
    return x + mlp->forward(x);
  }

  int64_t heads;
  nn::Sequential qkv;
  nn::Linear out;
  nn::Sequential mlp;
};

inline nn::Sequential gpt() {
  nn::Sequential net(std::make_shared<Embeddings>(96, 64, 128));
  for (int i = 0; i < 4; ++i) net->push_back(std::make_shared<Block>(128, 4));
  net->push_back(layer_norm(128));
  net->push_back(nn::Linear(128, 96));
  return net;
}

inline nn::Sequential named(const std::string& workload) {
  if (workload == "tiny") return mlp({32, 64, 64, 4});
  if (workload == "mlp") return mlp({784, 256, 128, 10});
  if (workload == "cnn") return cnn();
  if (workload == "gpt") return gpt();
  throw std::invalid_argument("there is no workload named " + workload);
}

}  // namespace networks
