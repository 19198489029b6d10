#include "nshtrainer/optim/adam.hpp"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/_fused_adamw.h>

#include "nshtrainer/support/error.hpp"
#include "optim/builtin.hpp"
#include "optim/moments.hpp"
#include "optim/updater.hpp"

namespace nt::optim {
namespace {

void adam_rule(const Dict& group, Slots slots) {
  const Options options(group);
  const Updater updater(options);
  const Moments moments(options);
  const bool amsgrad = options.flag("amsgrad");
  require_dense(slots);
  const auto runs = amsgrad ? begin_step(slots, {{"exp_avg"}, {"exp_avg_sq"}, {"max_exp_avg_sq"}})
                            : begin_step(slots, {{"exp_avg"}, {"exp_avg_sq"}});
  for (const Slots run : runs) {
    const double step = counter(run, "step");
    const double step_size = moments.step_size(step);
    const double debias = moments.debias(step);
    const auto formula = [=](auto& param, const auto& raw, auto& mean, auto& square,
                             auto&... peak) {
      moments.update(param, raw, mean, square);
      const auto* size = &square;
      ((size = &peak.clamp_min_(square)), ...);
      param.addcdiv_(mean, size->sqrt().mul_(debias).add_(moments.eps), -step_size);
    };
    const auto kernel = [&](const Columns& c) {
      const auto call = options.flag("decoupled_weight_decay") ? at::_ops::_fused_adamw_::call
                                                               : at::_ops::_fused_adam_::call;
      call(c[0].tensors, c[1].tensors, c[2].tensors, c[3].tensors,
           amsgrad ? at::TensorList(c[4].tensors) : at::TensorList(), steps_for(c, step),
           moments.lr, moments.beta1, moments.beta2, options.number("weight_decay"), moments.eps,
           amsgrad, moments.descent.maximize, {}, {});
    };
    if (amsgrad) {
      updater.apply(run, kernel, formula, "exp_avg", "exp_avg_sq", "max_exp_avg_sq");
    } else {
      updater.apply(run, kernel, formula, "exp_avg", "exp_avg_sq");
    }
  }
}

void adamw_rule(const Dict& group, Slots slots) {
  if (!Options(group).flag("decoupled_weight_decay")) {
    throw UsageError("AdamW's weight decay is always decoupled; these options are Adam's");
  }
  adam_rule(group, slots);
}

}  // namespace
}  // namespace nt::optim

namespace nt {

void adam_update(const Dict& options, std::span<ParamSlot> slots) {
  optim::adam_rule(options, slots);
}

std::shared_ptr<Optimizer> AdamWConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, optim::adamw_rule, std::move(groups),
                               {{"fused", nullptr}, {"decoupled_weight_decay", true}});
}

void AdamWConfig::describe(Fields<AdamWConfig>& f) {
  optim::describe_first(f, "adamw", "Adam with decoupled weight decay.");
  optim::describe_rest(f);
}

std::shared_ptr<Optimizer> AdamConfig::create(std::vector<ParamGroup> groups) const {
  return optim::make_optimizer(*this, adam_update, std::move(groups),
                               {{"decoupled_weight_decay", false}});
}

void AdamConfig::describe(Fields<AdamConfig>& f) {
  optim::describe_first(f, "adam", "Adam.");
  optim::describe_rest(f);
}

}  // namespace nt
