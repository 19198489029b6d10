#include "nshtrainer/optim/sgd.hpp"

#include <ATen/ops/_fused_sgd.h>
#include <ATen/ops/empty_like.h>

#include <algorithm>

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void sgd_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double momentum = options.number("momentum");
  const double dampening = options.number("dampening");
  const bool nesterov = options.flag("nesterov");
  const auto kernel = [&](const Columns& c) {
    at::_fused_sgd_(c[0].tensors, c[1].tensors,
                    momentum != 0 ? at::TensorList(c[2].tensors) : at::TensorList(),
                    descent.penalty, momentum, lr, dampening, nesterov, descent.maximize,
                    /*is_first_step=*/false);
  };
  if (momentum == 0) {
    const auto formula = [=](auto& param, const auto& raw) {
      param.add_(descent(param, raw), -lr);
    };
    updater.apply(slots, kernel, formula);
    return;
  }

  const auto advance = [=](auto& param, const auto& grad, const auto& velocity) {
    param.add_(nesterov ? grad.add(velocity, momentum) : velocity, -lr);
  };
  // A parameter's first velocity is its gradient, undamped.
  const auto first_steps = std::ranges::partition(
      slots, [](const ParamSlot& slot) { return slot.state->contains("momentum_buffer"); });
  for (ParamSlot& slot : first_steps) {
    const at::Tensor grad = descent(slot.param, slot.grad);
    const at::Tensor velocity =
        grad.is_sparse() ? grad.clone() : at::empty_like(slot.param).copy_(grad);
    slot.state->emplace("momentum_buffer", velocity);
    advance(slot.param, grad, velocity);
  }
  const auto formula = [=](auto& param, const auto& raw, auto& velocity) {
    const auto grad = descent(param, raw);
    advance(param, grad, velocity.mul_(momentum).add_(grad, 1 - dampening));
  };
  updater.apply(slots.first(slots.size() - first_steps.size()), kernel, formula, "momentum_buffer");
}

}  // namespace
}  // namespace nt::optim

namespace nt {

void sgd_update(const Dict& options, std::span<ParamSlot> slots) {
  optim::sgd_rule(options, slots);
}

std::shared_ptr<Optimizer> SGDConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, sgd_update, std::move(groups));
}

void SGDConfig::describe(Fields<SGDConfig>& f) {
  using T = SGDConfig;
  optim::describe_first(f, "sgd", "Stochastic gradient descent.");
  f.add("momentum", &T::momentum, "The decay of the velocity.").at_least(0);
  f.add("dampening", &T::dampening, "The share of each gradient kept out of the velocity.");
  f.add("nesterov", &T::nesterov, "Use Nesterov momentum.");
  f.rule([](const T& config) -> std::string {
    const bool unfit = config.nesterov && (config.momentum == 0 || config.dampening != 0);
    return unfit ? "nesterov needs a momentum, and no dampening" : "";
  });
  optim::describe_rest(f);
}

}  // namespace nt
