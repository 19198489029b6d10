#include "nshtrainer/optim/sgd.hpp"

#include <ATen/ops/_fused_sgd.h>

#include "optim/fusion.hpp"

namespace nt {
namespace {

struct SgdOptions {
  explicit SgdOptions(const Dict& options)
      : lr(options.at("lr").as_double()),
        momentum(options.at("momentum").as_double()),
        dampening(options.at("dampening").as_double()),
        weight_decay(options.at("weight_decay").as_double()),
        nesterov(options.at("nesterov").as_bool()),
        maximize(options.at("maximize").as_bool()) {}

  double lr, momentum, dampening, weight_decay;
  bool nesterov, maximize;
};

void plain_sgd(const SgdOptions& o, ParamSlot& slot) {
  at::Tensor direction = o.maximize ? slot.grad.neg() : slot.grad;
  if (o.weight_decay != 0) direction = direction.add(slot.param, o.weight_decay);
  if (o.momentum != 0) {
    at::Tensor& velocity = (*slot.state)["momentum_buffer"];
    if (velocity.defined()) {
      velocity.mul_(o.momentum).add_(direction, 1 - o.dampening);
    } else {
      velocity = direction.clone();
    }
    direction = o.nesterov ? direction.add(velocity, o.momentum) : velocity;
  }
  slot.param.add_(direction, -o.lr);
}

void fused_sgd(const SgdOptions& o, const FusedBatch& batch) {
  const auto velocities =
      o.momentum != 0 ? batch.state("momentum_buffer") : std::vector<at::Tensor>();
  at::_fused_sgd_(batch.params(), batch.grads(), velocities, o.weight_decay, o.momentum, o.lr,
                  o.dampening, o.nesterov, o.maximize, /*is_first_step=*/false);
}

}  // namespace

void sgd_update(const Dict& options, std::span<ParamSlot> slots) {
  const SgdOptions o(options);
  // A parameter's first step makes its momentum buffer, which the fused kernel must be given.
  const auto first_steps = std::ranges::partition(slots, [&](const ParamSlot& slot) {
    return o.momentum == 0 || slot.state->contains("momentum_buffer");
  });
  for (ParamSlot& slot : first_steps) plain_sgd(o, slot);
  update_slots(
      slots.first(slots.size() - first_steps.size()),
      [&](const FusedBatch& batch) { fused_sgd(o, batch); },
      [&](ParamSlot& slot) { plain_sgd(o, slot); });
}

std::shared_ptr<Optimizer> SGDConfig::create(std::vector<ParamGroup> groups) const {
  Dict defaults = to_value(validated(*this)).as_dict();
  defaults.erase("name");
  return std::make_shared<NativeOptimizer>("SGD", sgd_update, defaults, std::move(groups));
}

void SGDConfig::describe(Fields<SGDConfig>& f) {
  using T = SGDConfig;
  f.tag("sgd");
  f.doc("Stochastic gradient descent.");
  f.add("lr", &T::lr, "The learning rate.").required().at_least(0);
  f.add("momentum", &T::momentum, "The decay of the velocity.").at_least(0);
  f.add("dampening", &T::dampening, "The share of each gradient kept out of the velocity.");
  f.add("weight_decay", &T::weight_decay, "The pull of the weights towards zero.").at_least(0);
  f.add("nesterov", &T::nesterov, "Use Nesterov momentum.");
  f.add("maximize", &T::maximize, "Climb the gradient instead.");
  f.rule([](const T& config) -> std::string {
    const bool unfit = config.nesterov && (config.momentum == 0 || config.dampening != 0);
    return unfit ? "nesterov needs a momentum, and no dampening" : "";
  });
}

}  // namespace nt
