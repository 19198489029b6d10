#include "nshtrainer/lr_scheduler/one_cycle.hpp"

#include "lr_scheduler/ramps.hpp"

namespace nt {

namespace {

// A value that goes from `first` to `middle`, back to `first` if there are three phases, and on to
// `last`.
double along_cycle(const OneCycleLRConfig& config, int64_t total, int64_t step, double first,
                   double middle, double last) {
  const double peak = config.pct_start * total - 1;
  const double tail = config.three_phase ? 2 * peak : peak;
  const auto between = [&](double from, double to, double start, double end) {
    return step >= end ? to
                       : ramp(config.anneal_strategy, from, to, (step - start) / (end - start));
  };
  if (step <= peak) return between(first, middle, 0, peak);
  if (step <= tail) return between(middle, first, peak, tail);
  return between(config.three_phase ? first : middle, last, tail, total - 1);
}

}  // namespace

LRCurve OneCycleLRConfig::curve(const SchedulerContext& context) const {
  const int64_t total = nonzero_steps(max_duration, "max_duration", context);
  LRCurve cycle{.initial_divisor = div_factor};
  cycle.rate = [*this, total](double base, int64_t step) {
    return base * along_cycle(*this, total, step, 1, div_factor, 1 / final_div_factor);
  };
  if (cycle_momentum) {
    cycle.momentum = [*this, total](int64_t step) {
      return along_cycle(*this, total, step, max_momentum, base_momentum, max_momentum);
    };
  }
  return cycle;
}

void OneCycleLRConfig::describe(Fields<OneCycleLRConfig>& f) {
  using T = OneCycleLRConfig;
  f.tag("one_cycle");
  f.doc("Climbs to the optimizer's rate and then falls far below it.");
  f.add("max_duration", &T::max_duration, "The cycle's length; the last rate then holds.")
      .required();
  f.add("pct_start", &T::pct_start, "The share of the cycle spent climbing.")
      .at_least(0)
      .at_most(1);
  f.add("anneal_strategy", &T::anneal_strategy, "The shape of each phase.");
  f.add("cycle_momentum", &T::cycle_momentum, "Also set the momentum, or Adam's first beta.");
  f.add("base_momentum", &T::base_momentum, "The momentum at the peak.").at_least(0).below(1);
  f.add("max_momentum", &T::max_momentum, "The momentum at both ends.").at_least(0).below(1);
  f.add("div_factor", &T::div_factor, "The peak rate divided by the first.").above(0);
  f.add("final_div_factor", &T::final_div_factor, "The first rate divided by the last.").above(0);
  f.add("three_phase", &T::three_phase, "Fall to the first rate as fast as it climbed, then on.");
}

}  // namespace nt
