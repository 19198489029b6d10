#include "nshtrainer/optim/rmsprop.hpp"

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void rmsprop_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double eps = options.number("eps");
  const double alpha = options.number("alpha");
  const double momentum = options.number("momentum");
  // Only the centered form has a `mean`.
  const auto spread = [=](const auto& grad, auto& square, auto&... mean) {
    auto variance = square.mul_(alpha).addcmul_(grad, grad, 1 - alpha);
    (mean.lerp_(grad, 1 - alpha), ...);
    ((variance = variance.addcmul(mean, mean, -1)), ...);
    auto root = variance.sqrt();
    root.add_(eps);
    return root;
  };
  const auto direct = [=](auto& param, const auto& raw, auto&... moments) {
    const auto grad = descent(param, raw);
    param.addcdiv_(grad, spread(grad, moments...), -lr);
  };
  const auto with_momentum = [=](auto& param, const auto& raw, auto& velocity, auto&... moments) {
    const auto grad = descent(param, raw);
    param.add_(velocity.mul_(momentum).addcdiv_(grad, spread(grad, moments...), 1), -lr);
  };
  const auto update = [&](auto... moments) {
    if (momentum > 0) {
      begin_step(slots, {{"momentum_buffer"}, {moments}...});
      updater.apply(slots, with_momentum, "momentum_buffer", moments...);
    } else {
      begin_step(slots, {StateKey{moments}...});
      updater.apply(slots, direct, moments...);
    }
  };
  require_dense(slots);
  options.flag("centered") ? update("square_avg", "grad_avg") : update("square_avg");
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> RMSpropConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::rmsprop_rule, std::move(groups));
}

void RMSpropConfig::describe(Fields<RMSpropConfig>& f) {
  using T = RMSpropConfig;
  optim::describe_first(
      f, "rmsprop", "RMSprop, which divides by the root of a running mean of squared gradients.");
  f.add("alpha", &T::alpha, "The decay of the running mean.").at_least(0);
  f.add("momentum", &T::momentum, "The decay of the velocity.").at_least(0);
  f.add("centered", &T::centered, "Divide by the gradient's deviation instead.");
  optim::describe_rest(f);
}

}  // namespace nt
