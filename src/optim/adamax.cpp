#include "nshtrainer/optim/adamax.hpp"

#include <cmath>

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void adamax_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double beta1 = options.pair("betas")[0];
  const double beta2 = options.pair("betas")[1];
  const double eps = options.number("eps");
  require_dense(slots);
  for (const Slots run : begin_step(slots, {{"exp_avg"}, {"exp_inf"}})) {
    const double step_size = lr / (1 - std::pow(beta1, counter(run, "step")));
    const auto formula = [=](auto& param, const auto& raw, auto& mean, auto& peak) {
      const auto grad = descent(param, raw);
      mean.lerp_(grad, 1 - beta1);
      peak.mul_(beta2).clamp_min_(grad.abs().add_(eps));
      param.addcdiv_(mean, peak, -step_size);
    };
    updater.apply(run, formula, "exp_avg", "exp_inf");
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> AdamaxConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::adamax_rule, std::move(groups));
}

void AdamaxConfig::describe(Fields<AdamaxConfig>& f) {
  optim::describe_first(f, "adamax", "Adam under the infinity norm.");
  optim::describe_rest(f);
}

}  // namespace nt
