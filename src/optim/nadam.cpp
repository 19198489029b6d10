#include "nshtrainer/optim/nadam.hpp"

#include <cmath>

#include "optim/builtin.hpp"
#include "optim/moments.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void nadam_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Moments moments(options);
  const auto momentum_at = [&, decay = options.number("momentum_decay")](double step) {
    return moments.beta1 * (1 - 0.5 * std::pow(0.96, step * decay));
  };
  require_dense(slots);
  for (const Slots run : begin_step(slots, {{"mu_product", 1}, {"exp_avg"}, {"exp_avg_sq"}})) {
    const double step = counter(run, "step");
    const double mu = momentum_at(step);
    const double next_mu = momentum_at(step + 1);
    set_counter(run, "mu_product", counter(run, "mu_product") * mu);
    const double product = counter(run, "mu_product");
    const double grad_step = moments.lr * (1 - mu) / (1 - product);
    const double mean_step = moments.lr * next_mu / (1 - product * next_mu);
    const double debias = moments.debias(step);
    const auto formula = [=](auto& param, const auto& raw, auto& mean, auto& square) {
      const auto grad = moments.update(param, raw, mean, square);
      const auto spread = square.sqrt().mul_(debias).add_(moments.eps);
      param.addcdiv_(grad, spread, -grad_step).addcdiv_(mean, spread, -mean_step);
    };
    updater.apply(run, formula, "exp_avg", "exp_avg_sq");
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> NAdamConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::nadam_rule, std::move(groups));
}

void NAdamConfig::describe(Fields<NAdamConfig>& f) {
  using T = NAdamConfig;
  optim::describe_first(f, "nadam", "Adam with Nesterov momentum.");
  f.add("momentum_decay", &T::momentum_decay, "How fast the momentum warms up.").at_least(0);
  optim::describe_rest(f);
}

}  // namespace nt
