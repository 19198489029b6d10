#include "nshtrainer/optim/asgd.hpp"

#include <algorithm>
#include <cmath>

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void asgd_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double lambd = options.number("lambd");
  require_dense(slots);
  for (const Slots run : begin_step(slots, {{"eta", lr}, {"mu", 1}, {"ax"}})) {
    const double eta = counter(run, "eta");
    const double mu = counter(run, "mu");
    const auto formula = [=](auto& param, const auto& raw, auto& average) {
      const auto grad = descent(param, raw);
      average.lerp_(param.mul_(1 - lambd * eta).add_(grad, -eta), mu);
    };
    updater.apply(run, formula, "ax");
    const double step = counter(run, "step");
    set_counter(run, "eta", lr / std::pow(1 + lambd * lr * step, options.number("alpha")));
    set_counter(run, "mu", 1 / std::max(1.0, step - options.number("t0")));
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> ASGDConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(
      *this, optim::asgd_rule, std::move(groups),
      {{"foreach", nullptr}, {"capturable", false}, {"differentiable", false}});
}

void ASGDConfig::describe(Fields<ASGDConfig>& f) {
  using T = ASGDConfig;
  optim::describe_first(f, "asgd", "Averaged stochastic gradient descent.");
  f.add("lambd", &T::lambd, "The decay of the weights and of the rate.");
  f.add("alpha", &T::alpha, "The power by which the rate falls.");
  f.add("t0", &T::t0, "The step at which averaging starts.");
  optim::describe_rest(f);
}

}  // namespace nt
