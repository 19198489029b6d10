#include "nshtrainer/nn/activation.hpp"

#include <ATen/ops/full.h>
#include <ATen/ops/prelu.h>

#include "nshtrainer/nn/nonlinearities.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

class FunctionActivation final : public Activation {
 public:
  FunctionActivation(const std::string& name, NonlinearityConfigBase::Function function)
      : Activation(name), function_(std::move(function)) {}

  at::Tensor forward(const at::Tensor& input) override { return function_(input); }

  std::shared_ptr<torch::nn::Module> clone(const std::optional<at::Device>&) const override {
    return std::make_shared<FunctionActivation>(*this);
  }

 private:
  NonlinearityConfigBase::Function function_;
};

class LearnedSlopes final : public Activation {
 public:
  explicit LearnedSlopes(const at::Tensor& slopes)
      : Activation("prelu"), weight_(register_parameter("weight", slopes)) {}

  at::Tensor forward(const at::Tensor& input) override { return at::prelu(input, weight_); }

  std::shared_ptr<torch::nn::Module> clone(const std::optional<at::Device>& device) const override {
    return std::make_shared<LearnedSlopes>(copy_of_slopes(device));
  }

 private:
  // A parent that is being cloned has built this afresh, and passes the original.
  void clone_(torch::nn::Module& original, const std::optional<at::Device>& device) override {
    weight_.set_data(dynamic_cast<LearnedSlopes&>(original).copy_of_slopes(device));
  }

  at::Tensor copy_of_slopes(const std::optional<at::Device>& device) const {
    return weight_.detach().to(device.value_or(weight_.device())).clone();
  }

  at::Tensor weight_;
};

}  // namespace

std::shared_ptr<Activation> NonlinearityConfigBase::function_module(Function function) const {
  return std::make_shared<FunctionActivation>(schema()->tag, std::move(function));
}

std::shared_ptr<Activation> PReLUConfig::create_module() const {
  return std::make_shared<LearnedSlopes>(at::full({num_parameters}, init));
}

at::Tensor NonlinearityConfig::operator()(const at::Tensor& input) const {
  if (const auto function = (*this)->function()) return function(input);
  throw UsageError(concat(get()->schema()->tag, " has parameters to learn; use create_module()"));
}

}  // namespace nt
