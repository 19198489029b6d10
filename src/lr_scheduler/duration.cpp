#include "nshtrainer/lr_scheduler/duration.hpp"

#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void StepsConfig::describe(Fields<StepsConfig>& f) {
  f.tag("steps", "kind");
  f.doc("A length of training in optimizer steps.");
  f.add("value", &StepsConfig::value, "The number of steps.").required().at_least(0);
}

double EpochsConfig::epochs() const {
  return std::visit([](auto count) { return static_cast<double>(count); }, value);
}

StepsConfig EpochsConfig::to_steps(int64_t steps_per_epoch) const {
  const double steps = std::ceil(epochs() * static_cast<double>(steps_per_epoch));
  constexpr double kMostSteps = 0x1p62;
  if (std::isnan(steps) || std::abs(steps) > kMostSteps) {
    throw ConfigError(concat(epochs(), " epochs are too many to count in steps"));
  }
  return {static_cast<int64_t>(steps)};
}

void EpochsConfig::describe(Fields<EpochsConfig>& f) {
  f.tag("epochs", "kind");
  f.doc("A length of training in epochs, which need not be whole.");
  f.add("value", &EpochsConfig::value, "The number of epochs.").required().at_least(0);
}

}  // namespace nt
