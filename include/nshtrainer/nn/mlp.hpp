#pragma once

#include <torch/nn/modules/container/sequential.h>

#include "nshtrainer/nn/activation.hpp"
#include "nshtrainer/nn/mlp_config.hpp"
#include "nshtrainer/nn/nonlinearities.hpp"

namespace nt {

/// Layers in sequence, with the input added to their output.
class NT_API ResidualSequentialImpl : public torch::nn::SequentialImpl {
 public:
  using SequentialImpl::SequentialImpl;

  /// `input + layers(input)`.
  at::Tensor forward(const at::Tensor& input);

  std::shared_ptr<torch::nn::Module> clone(
      const std::optional<at::Device>& device = std::nullopt) const override;
};
TORCH_MODULE(ResidualSequential);

/// The caller's own layers in an MLP.
struct MLPLayers {
  /// These go before the first linear layer.
  std::vector<torch::nn::AnyModule> pre_layers;
  /// These go after the last.
  std::vector<torch::nn::AnyModule> post_layers;
};

/// A multilayer perceptron, whose parameters have the names that Python's `nt.nn.MLP` gives them.
class NT_API MLPImpl : public torch::nn::SequentialImpl {
 public:
  /// `dims` are the widths of the input, each hidden layer and the output.
  explicit MLPImpl(const std::vector<int64_t>& dims, const MLPConfig& config = {},
                   const MLPLayers& layers = {});

  /// Runs the layers, and adds the input if the config says `residual`.
  at::Tensor forward(const at::Tensor& input);

  std::shared_ptr<torch::nn::Module> clone(
      const std::optional<at::Device>& device = std::nullopt) const override;

 private:
  bool residual_;
};

/// Holds an `MLPImpl`, as in
/// `nt::MLP net({784, 256, 10}, {.nonlinearity = nt::ReLUNonlinearityConfig{}})`.
class MLP : public torch::nn::ModuleHolder<MLPImpl> {
 public:
  MLP(std::nullptr_t) : ModuleHolder(nullptr) {}
  MLP(std::shared_ptr<MLPImpl> module) : ModuleHolder(std::move(module)) {}
  explicit MLP(const std::vector<int64_t>& dims, const MLPConfig& config = {},
               const MLPLayers& layers = {})
      : ModuleHolder(std::make_shared<MLPImpl>(dims, config, layers)) {}
};

}  // namespace nt
