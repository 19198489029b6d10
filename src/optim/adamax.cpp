#include "nshtrainer/optim/adamax.hpp"

#include "optim/builtin.hpp"
#include "optim/moments.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void adamax_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Moments moments(options);
  require_dense(slots);
  for (const Slots run : begin_step(slots, {{"exp_avg"}, {"exp_inf"}})) {
    const double step_size = moments.step_size(counter(run, "step"));
    const auto formula = [=](auto& param, const auto& raw, auto& mean, auto& peak) {
      const auto grad = moments.update(param, raw, mean);
      peak.mul_(moments.beta2).clamp_min_(grad.abs().add_(moments.eps));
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
