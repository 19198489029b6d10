#include "nshtrainer/callbacks/finite_checks.hpp"

#include <cmath>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

std::vector<std::string> gradient_problems(const NamedTensors& parameters,
                                           const FiniteChecksCallbackConfig& checks,
                                           const Strategy& strategy) {
  std::vector<std::string> problems;
  const auto add = [&](const NamedTensors::value_type& item, const char* problem) {
    problems.push_back(concat(item.first, " of shape ", item.second.sizes(), " has ", problem));
  };
  NamedTensors checked;
  std::vector<at::Tensor> gradients;
  for (const auto& item : parameters) {
    const at::Tensor gradient = strategy.own_gradient(item.second);
    if (!item.second.requires_grad()) continue;
    if (!gradient.defined()) {
      if (checks.none_grads) add(item, "no gradient");
    } else if (checks.nonfinite_grads && (gradient.numel() > 0 || strategy.is_sharded())) {
      checked.push_back(item);
      gradients.push_back(gradient);
    }
  }
  // The largest magnitude cannot overflow, and one transfer brings them all from the device.
  const at::Tensor largest = strategy.norms_of(gradients, HUGE_VAL).cpu().to(at::kDouble);
  for (size_t i = 0; i < checked.size(); ++i) {
    const double value = largest.const_data_ptr<double>()[i];
    if (std::isnan(value)) add(checked[i], "NaN in its gradient");
    if (std::isinf(value)) add(checked[i], "an infinity in its gradient");
  }
  return problems;
}

void FiniteChecksCallback::on_after_backward(Run& run) {
  const auto problems = gradient_problems(run.model().parameter_list(), config_, run.strategy());
  const char* scaled = run.precision().scales_loss() ? ", with the loss scaled" : "";
  for (const std::string& problem : problems) {
    if (ongoing_.contains(problem)) continue;
    report(Severity::error, concat("at step ", run.global_step(), scaled, ", ", problem));
  }
  ongoing_ = {problems.begin(), problems.end()};
}

std::shared_ptr<Callback> FiniteChecksCallbackConfig::create(const RunSettings&) const {
  return std::make_shared<FiniteChecksCallback>(*this);
}

void FiniteChecksCallbackConfig::describe(Fields<FiniteChecksCallbackConfig>& f) {
  using T = FiniteChecksCallbackConfig;
  f.tag("finite_checks");
  f.doc("Reports gradients that are missing, NaN or infinite.");
  f.add("nonfinite_grads", &T::nonfinite_grads, "Report those that hold NaN or an infinity.");
  f.add("none_grads", &T::none_grads, "Report trainable parameters that have none.");
}

}  // namespace nt
