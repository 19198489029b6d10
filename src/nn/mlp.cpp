#include "nshtrainer/nn/mlp.hpp"

#include <torch/nn/modules/dropout.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/normalization.h>

#include "nshtrainer/nn/rng.hpp"

namespace nt {
namespace {

// Sequential's own `clone` gives a plain Sequential, which would drop the residual connection.
template <class Stack>
std::shared_ptr<Stack> clone_stack(const Stack& stack, const std::optional<at::Device>& device) {
  auto copy = std::make_shared<Stack>(stack);
  const auto layers = stack.torch::nn::SequentialImpl::clone(device);
  static_cast<torch::nn::SequentialImpl&>(*copy) =
      *layers->template as<torch::nn::SequentialImpl>();
  return copy;
}

}  // namespace

at::Tensor ResidualSequentialImpl::forward(const at::Tensor& input) {
  return input + SequentialImpl::forward(input);
}

std::shared_ptr<torch::nn::Module> ResidualSequentialImpl::clone(
    const std::optional<at::Device>& device) const {
  return clone_stack(*this, device);
}

MLPImpl::MLPImpl(const std::vector<int64_t>& dims, const MLPConfig& config, const MLPLayers& layers)
    : residual_(config.residual) {
  namespace nn = torch::nn;
  const auto slots = mlp_layout(dims, validated(config), config.nonlinearity.has_value());
  const RngContext seeded(config.seed);
  for (const MLPSlot& slot : slots) {
    switch (slot.kind) {
      case MLPSlot::Kind::layer_norm:
        push_back(nn::LayerNorm(nn::LayerNormOptions({slot.in_features})));
        break;
      case MLPSlot::Kind::linear:
        push_back(
            nn::Linear(nn::LinearOptions(slot.in_features, slot.out_features).bias(slot.bias)));
        break;
      case MLPSlot::Kind::dropout: push_back(nn::Dropout(config.dropout.value_or(0))); break;
      case MLPSlot::Kind::activation: push_back(config.nonlinearity.value().create_module()); break;
      case MLPSlot::Kind::pre_layers: extend(layers.pre_layers); break;
      case MLPSlot::Kind::post_layers: extend(layers.post_layers); break;
    }
  }
}

at::Tensor MLPImpl::forward(const at::Tensor& input) {
  const at::Tensor output = SequentialImpl::forward(input);
  return residual_ ? input + output : output;
}

std::shared_ptr<torch::nn::Module> MLPImpl::clone(const std::optional<at::Device>& device) const {
  return clone_stack(*this, device);
}

}  // namespace nt
