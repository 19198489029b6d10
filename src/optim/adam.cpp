#include "nshtrainer/optim/adam.hpp"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>
#include <ATen/ops/maximum.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/view_as_real.h>

#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "optim/fusion.hpp"

namespace nt {
namespace {

struct AdamOptions {
  explicit AdamOptions(const Dict& options)
      : lr(options.at("lr").as_double()),
        beta1(options.at("betas").as_list().at(0).as_double()),
        beta2(options.at("betas").as_list().at(1).as_double()),
        eps(options.at("eps").as_double()),
        weight_decay(options.at("weight_decay").as_double()),
        amsgrad(options.at("amsgrad").as_bool()),
        maximize(options.at("maximize").as_bool()),
        decoupled(options.at("decoupled_weight_decay").as_bool()) {}

  double lr, beta1, beta2, eps, weight_decay;
  bool amsgrad, maximize, decoupled;
};

at::Tensor as_real(const at::Tensor& tensor) {
  return tensor.is_complex() ? at::view_as_real(tensor) : tensor;
}

void plain_adam(const AdamOptions& o, ParamSlot& slot) {
  const at::Tensor param = as_real(slot.param);
  at::Tensor grad = as_real(o.maximize ? slot.grad.neg() : slot.grad);
  if (o.weight_decay != 0 && o.decoupled) param.mul_(1 - o.lr * o.weight_decay);
  if (o.weight_decay != 0 && !o.decoupled) grad = grad.add(param, o.weight_decay);

  const at::Tensor mean = as_real(slot.state->at("exp_avg")).lerp_(grad, 1 - o.beta1);
  at::Tensor square = as_real(slot.state->at("exp_avg_sq"));
  square.mul_(o.beta2).addcmul_(grad, grad, 1 - o.beta2);
  if (o.amsgrad) {
    at::Tensor largest = as_real(slot.state->at("max_exp_avg_sq"));
    square = at::maximum_out(largest, largest, square);
  }
  const double step = step_of(slot);
  const at::Tensor spread = square.sqrt().div_(std::sqrt(1 - std::pow(o.beta2, step))).add_(o.eps);
  param.addcdiv_(mean, spread, -o.lr / (1 - std::pow(o.beta1, step)));
}

void fused_adam(const AdamOptions& o, const FusedBatch& batch) {
  const std::vector<at::Tensor> params = batch.params();
  // The state keeps its step on the CPU, as torch.optim does, but the kernel reads the device's.
  const std::vector<at::Tensor> steps(
      params.size(),
      at::scalar_tensor(step_of(batch.front()), params[0].options().dtype(at::kFloat)));
  const auto largest = o.amsgrad ? batch.state("max_exp_avg_sq") : std::vector<at::Tensor>();
  const auto kernel = o.decoupled ? at::_ops::_fused_adamw_::call : at::_ops::_fused_adam_::call;
  kernel(params, batch.grads(), batch.state("exp_avg"), batch.state("exp_avg_sq"), largest, steps,
         o.lr, o.beta1, o.beta2, o.weight_decay, o.eps, o.amsgrad, o.maximize, {}, {});
}

template <class T>
void describe_adam(Fields<T>& f) {
  f.add("lr", &T::lr, "The learning rate.").required().at_least(0);
  f.add("weight_decay", &T::weight_decay, "The pull of the weights towards zero.").at_least(0);
  f.add("betas", &T::betas, "The decay of the gradient's mean and square.").at_least(0).below(1);
  f.add("eps", &T::eps, "Added to the denominator for stability.").at_least(0);
  f.add("amsgrad", &T::amsgrad, "Divide by the largest mean square so far.");
  f.add("maximize", &T::maximize, "Climb the gradient instead.");
}

std::shared_ptr<Optimizer> make_adam(Value config, bool decoupled, std::vector<ParamGroup> groups) {
  Dict& defaults = config.as_dict();
  defaults.erase("name");
  defaults["decoupled_weight_decay"] = decoupled;
  return std::make_shared<NativeOptimizer>(decoupled ? "AdamW" : "Adam", adam_update, defaults,
                                           std::move(groups));
}

}  // namespace

void adam_update(const Dict& options, std::span<ParamSlot> slots) {
  const AdamOptions o(options);
  for (ParamSlot& slot : slots) {
    if (slot.grad.is_sparse()) throw UsageError("Adam cannot use sparse gradients; use SGD");
    count_step(slot);
    zero_state(slot, "exp_avg");
    zero_state(slot, "exp_avg_sq");
    if (o.amsgrad) zero_state(slot, "max_exp_avg_sq");
  }
  update_slots(
      slots, [&](const FusedBatch& batch) { fused_adam(o, batch); },
      [&](ParamSlot& slot) { plain_adam(o, slot); });
}

std::shared_ptr<Optimizer> AdamWConfig::create(std::vector<ParamGroup> groups) const {
  return make_adam(to_value(validated(*this)), true, std::move(groups));
}

void AdamWConfig::describe(Fields<AdamWConfig>& f) {
  f.tag("adamw");
  f.doc("Adam with decoupled weight decay.");
  describe_adam(f);
}

std::shared_ptr<Optimizer> AdamConfig::create(std::vector<ParamGroup> groups) const {
  return make_adam(to_value(validated(*this)), false, std::move(groups));
}

void AdamConfig::describe(Fields<AdamConfig>& f) {
  f.tag("adam");
  f.doc("Adam.");
  describe_adam(f);
}

}  // namespace nt
