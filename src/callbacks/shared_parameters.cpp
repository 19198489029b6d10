#include "nshtrainer/callbacks/shared_parameters.hpp"

#include <c10/core/GradMode.h>

#include <cmath>

#include "callbacks/parameters.hpp"
#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void SharedParametersCallback::on_before_optimizer_step(Run& run, Optimizer& optimizer) {
  const auto stepped = ids_of(optimizer.parameters());
  const auto name = [&](const at::Tensor& parameter) {
    return in_quotes(parameter_names(run.model())[id_of(parameter)]);
  };
  std::vector<std::string> without_gradient;
  const c10::NoGradGuard no_grad;
  for (const auto& [parameter, factor] : run.model().shared_parameters()) {
    if (!std::isfinite(factor) || factor <= 0) {
      throw UsageError(concat("the factor of the shared parameter ", name(parameter), " is ",
                              factor, "; give the number of times that it is used"));
    }
    if (!stepped.contains(id_of(parameter))) continue;
    if (const at::Tensor gradient = run.strategy().own_gradient(parameter); gradient.defined()) {
      gradient.div_(factor);
    } else if (!warned_) {
      without_gradient.push_back(name(parameter));
    }
  }
  if (without_gradient.empty()) return;
  warn("these shared parameters have no gradient: " + join(without_gradient, ", "));
  warned_ = true;
}

std::shared_ptr<Callback> SharedParametersCallbackConfig::create(const RunSettings&) {
  return std::make_shared<SharedParametersCallback>();
}

void SharedParametersCallbackConfig::describe(Fields<SharedParametersCallbackConfig>& f) {
  f.tag("shared_parameters");
  f.doc("Divides the gradient of each of the model's `shared_parameters` by its factor.");
}

}  // namespace nt
