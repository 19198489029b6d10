#include "nshtrainer/optim/rprop.hpp"

#include "optim/builtin.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void rprop_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const bool maximize = options.flag("maximize");
  const std::array<double, 2> etas = options.pair("etas");
  const std::array<double, 2> limits = options.pair("step_sizes");
  const auto formula = [=](auto& param, const auto& raw, auto& previous, auto& step_size) {
    const auto grad = maximize ? raw.neg() : raw;
    // Each is 1 or 0, and they select the factor exactly.
    auto agrees = grad.mul(previous).sign();
    const auto turned = agrees.neg().clamp_min_(0);
    agrees.clamp_min_(0);
    const auto held = turned.neg().add_(1);
    step_size.mul_(held.add(agrees, -1).add_(turned, etas[0]).add_(agrees, etas[1]));
    step_size.clamp_min_(limits[0]).clamp_max_(limits[1]);
    // After a turn it rests for a step.
    param.addcmul_(grad.sign().mul_(held), step_size, -1);
    previous.copy_(grad).mul_(held);
  };
  require_dense(slots);
  begin_step(slots, {{"prev"}, {"step_size", options.number("lr")}});
  updater.apply(slots, formula, "prev", "step_size");
}

}  // namespace
}  // namespace nt::optim

namespace nt {

std::shared_ptr<Optimizer> RpropConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(
      *this, optim::rprop_rule, std::move(groups),
      {{"foreach", nullptr}, {"capturable", false}, {"differentiable", false}});
}

void RpropConfig::describe(Fields<RpropConfig>& f) {
  using T = RpropConfig;
  optim::describe_first(f, "rprop",
                        "Resilient backpropagation, which uses only the gradient's sign.");
  f.add("etas", &T::etas, "A step's factors when the sign turns and when it holds.").above(0);
  f.add("step_sizes", &T::step_sizes, "The smallest and the largest step.");
  f.rule([](const T& config) -> std::string {
    return config.etas[0] < 1 && config.etas[1] > 1 ? ""
                                                    : "etas must lie on either side of 1, in order";
  });
  optim::describe_rest(f);
}

}  // namespace nt
