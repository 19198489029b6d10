#include "nshtrainer/optim/adadelta.hpp"

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void adadelta_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Descent descent(options);
  const double lr = options.number("lr");
  const double eps = options.number("eps");
  const double rho = options.number("rho");
  const auto formula = [=](auto& param, const auto& raw, auto& square, auto& delta_square) {
    const auto grad = descent(param, raw);
    square.mul_(rho).addcmul_(grad, grad, 1 - rho);
    const auto delta = delta_square.add(eps).div_(square.add(eps)).sqrt_().mul_(grad);
    delta_square.mul_(rho).addcmul_(delta, delta, 1 - rho);
    param.add_(delta, -lr);
  };
  require_dense(slots);
  begin_step(slots, {{"square_avg"}, {"acc_delta"}});
  updater.apply(slots, formula, "square_avg", "acc_delta");
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> AdadeltaConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::adadelta_rule, std::move(groups));
}

void AdadeltaConfig::describe(Fields<AdadeltaConfig>& f) {
  using T = AdadeltaConfig;
  optim::describe_first(f, "adadelta", "Adadelta, which sizes each step by the recent ones.");
  f.add("rho", &T::rho, "The decay of the running squares.").at_least(0).at_most(1);
  optim::describe_rest(f);
}

}  // namespace nt
