#include "nshtrainer/optim/radam.hpp"

#include <cmath>

#include "optim/builtin.hpp"
#include "optim/moments.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

// The factor on the adaptive step, or 0 while too few gradients have been seen to trust it.
double rectification(double beta2, double step) {
  const double limit = 2 / (1 - beta2) - 1;
  const double unseen = std::pow(beta2, step);
  const double length = limit - 2 * step * unseen / (1 - unseen);
  if (length <= 5) return 0;
  return std::sqrt((1 - unseen) * (length - 4) * (length - 2) * limit /
                   ((limit - 4) * (limit - 2) * length));
}

void radam_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Moments moments(options);
  require_dense(slots);
  for (const Slots run : begin_step(slots, {{"exp_avg"}, {"exp_avg_sq"}})) {
    const double step = counter(run, "step");
    const double step_size = moments.step_size(step);
    const double factor = rectification(moments.beta2, step);
    const auto formula = [=](auto& param, const auto& raw, auto& mean, auto& square) {
      moments.update(param, raw, mean, square);
      if (factor != 0) {
        param.addcdiv_(mean, square.sqrt().add_(moments.eps), -step_size * factor);
      } else {
        param.add_(mean, -step_size);
      }
    };
    updater.apply(run, formula, "exp_avg", "exp_avg_sq");
  }
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> RAdamConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::radam_rule, std::move(groups));
}

void RAdamConfig::describe(Fields<RAdamConfig>& f) {
  optim::describe_first(f, "radam", "Adam with the variance of its early steps rectified.");
  optim::describe_rest(f);
}

}  // namespace nt
