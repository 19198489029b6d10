#include "nshtrainer/optim/adagrad.hpp"

#include <ATen/ops/_fused_adagrad.h>

#include <algorithm>

#include "nshtrainer/support/error.hpp"
#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

// Touches only the rows that have a gradient.
void sparse_adagrad(const ParamSlot& slot, double step_size, double eps) {
  const at::Tensor grad = slot.grad.coalesce();
  const at::Tensor& sum = state_of(slot, "sum").add_(grad.mul(grad));
  const at::Tensor change = sum.sparse_mask(grad);
  change._values().sqrt_().add_(eps).reciprocal_().mul_(grad._values());
  slot.param.add_(change, -step_size);
}

void adagrad_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double eps = options.number("eps");
  const double lr_decay = options.number("lr_decay");
  const auto is_dense = [](const ParamSlot& slot) { return !slot.grad.is_sparse(); };
  const auto fits = [&](const ParamSlot& slot) {
    return is_dense(slot) || (descent.penalty == 0 && !slot.param.is_complex());
  };
  if (!std::ranges::all_of(slots, fits)) {
    throw UsageError("Adagrad takes sparse gradients only if they are real and weight_decay is 0");
  }
  for (const Slots run :
       begin_step(slots, {{"sum", options.number("initial_accumulator_value")}})) {
    const double step = counter(run, "step");
    const double step_size = lr / (1 + (step - 1) * lr_decay);
    const auto sparse = std::ranges::partition(run, is_dense);
    for (const ParamSlot& slot : sparse)
      sparse_adagrad(slot, descent.maximize ? -step_size : step_size, eps);

    const auto formula = [=](auto& param, const auto& raw, auto& sum) {
      const auto grad = descent(param, raw);
      param.addcdiv_(grad, sum.addcmul_(grad, grad, 1).sqrt().add_(eps), -step_size);
    };
    const auto kernel = [&](const Columns& c) {
      at::_fused_adagrad_(c[0].tensors, c[1].tensors, c[2].tensors, steps_for(c, step), lr,
                          lr_decay, descent.penalty, eps, descent.maximize);
    };
    updater.apply(run.first(run.size() - sparse.size()), kernel, formula, "sum");
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> AdagradConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::adagrad_rule, std::move(groups));
}

void AdagradConfig::describe(Fields<AdagradConfig>& f) {
  using T = AdagradConfig;
  optim::describe_first(f, "adagrad",
                        "Adagrad, which divides by the root of all squared gradients so far.");
  f.add("lr_decay", &T::lr_decay, "How fast the rate falls with the steps taken.").at_least(0);
  f.add("initial_accumulator_value", &T::initial_accumulator_value, "The sum's first value.")
      .at_least(0);
  optim::describe_rest(f);
}

}  // namespace nt
