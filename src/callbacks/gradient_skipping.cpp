#include "nshtrainer/callbacks/gradient_skipping.hpp"

#include <cmath>

#include "callbacks/norm_order.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"

namespace nt {

GradientSkippingCallback::GradientSkippingCallback(const GradientSkippingCallbackConfig& config)
    : config_(validated(config)) {}

void GradientSkippingCallback::on_before_optimizer_step(Run& run, Optimizer& optimizer) {
  if (run.global_step() < config_.start_after_n_steps.value_or(0)) return;
  Strategy& strategy = run.strategy();
  const std::vector<at::Tensor> gradients = strategy.own_gradients(optimizer.parameters());
  const auto norm = strategy.total_norm(gradients, norm_order(config_.norm_type)).item<double>();
  const bool skip = norm > config_.threshold || (config_.skip_non_finite && !std::isfinite(norm));
  if (skip && run.is_global_zero()) {
    warn(concat("skipping step ", run.global_step(), ": the gradient norm is ", norm,
                " and the threshold ", config_.threshold));
  }
  if (skip) {
    strategy.drop_gradients(optimizer);
    ++skipped_steps_;
  }
  run.metrics().log("train/grad_skipped_steps", skip ? 1.0 : 0.0);
}

std::shared_ptr<Callback> GradientSkippingCallbackConfig::create(const RunSettings&) const {
  return std::make_shared<GradientSkippingCallback>(*this);
}

void GradientSkippingCallbackConfig::describe(Fields<GradientSkippingCallbackConfig>& f) {
  using T = GradientSkippingCallbackConfig;
  f.tag("gradient_skipping");
  f.doc("Skips updates whose gradients are too large.");
  f.add("threshold", &T::threshold, "The largest gradient norm to apply.").required().at_least(0);
  f.add("norm_type", &T::norm_type, "The p of that norm: a number, or `inf`.");
  f.add("start_after_n_steps", &T::start_after_n_steps, "Steps before the first check.")
      .at_least(0);
  f.add("skip_non_finite", &T::skip_non_finite, "Also skip if the norm is NaN.");
  f.rule([](const T& config) { return norm_order_problem("norm_type", config.norm_type); });
}

}  // namespace nt
