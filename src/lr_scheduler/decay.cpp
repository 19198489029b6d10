#include "nshtrainer/lr_scheduler/decay.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lr_scheduler/ramps.hpp"

namespace nt {

LRCurve StepLRConfig::curve(const SchedulerContext& context) const {
  return {[gamma = gamma, size = nonzero_steps(step_size, "step_size", context)](double base,
                                                                                 int64_t step) {
    const int64_t drops = step / size;
    return base * std::pow(gamma, drops);
  }};
}

void StepLRConfig::describe(Fields<StepLRConfig>& f) {
  using T = StepLRConfig;
  f.tag("step");
  f.doc("Multiplies the rate by `gamma` at regular intervals.");
  f.add("step_size", &T::step_size, "The time between drops.").required();
  f.add("gamma", &T::gamma, "The factor.").at_least(0);
}

LRCurve MultiStepLRConfig::curve(const SchedulerContext& context) const {
  std::multiset<int64_t> drops;
  for (const DurationConfig& milestone : milestones) drops.insert(context.steps(milestone));
  return {[gamma = gamma, drops](double base, int64_t step) {
    return base * std::pow(gamma, std::distance(drops.begin(), drops.upper_bound(step)));
  }};
}

void MultiStepLRConfig::describe(Fields<MultiStepLRConfig>& f) {
  using T = MultiStepLRConfig;
  f.tag("multi_step");
  f.doc("Multiplies the rate by `gamma` at each milestone.");
  f.add("milestones", &T::milestones, "The time of each drop, from the start.").required();
  f.add("gamma", &T::gamma, "The factor.").at_least(0);
}

LRCurve ExponentialLRConfig::curve(const SchedulerContext& context) const {
  return {
      [gamma = gamma, length = nonzero_steps(period, "period", context)](
          double base, int64_t step) { return base * std::pow(gamma, share_of(step, length)); }};
}

void ExponentialLRConfig::describe(Fields<ExponentialLRConfig>& f) {
  using T = ExponentialLRConfig;
  f.tag("exponential");
  f.doc("Lowers the rate smoothly, by `gamma` in each period.");
  f.add("gamma", &T::gamma, "The factor.").required().at_least(0);
  f.add("period", &T::period, "The time over which the rate falls by gamma.");
}

LRCurve LinearLRConfig::curve(const SchedulerContext& context) const {
  return {[*this, length = nonzero_steps(duration, "duration", context)](double base,
                                                                         int64_t step) {
    return base *
           ramp(Ramp::linear, start_factor, end_factor, share_of(std::min(step, length), length));
  }};
}

void LinearLRConfig::describe(Fields<LinearLRConfig>& f) {
  using T = LinearLRConfig;
  f.tag("linear");
  f.doc("Moves the rate in a straight line, and then holds it.");
  f.add("duration", &T::duration, "The time taken to reach the end factor.").required();
  f.add("start_factor", &T::start_factor, "The first rate, as a factor.").at_least(0);
  f.add("end_factor", &T::end_factor, "The last rate, as a factor.").at_least(0);
}

LRCurve CosineAnnealingLRConfig::curve(const SchedulerContext& context) const {
  return {[lowest = eta_min, length = nonzero_steps(duration, "duration", context)](double base,
                                                                                    int64_t step) {
    return ramp(Ramp::cos, base, lowest, share_of(step, length));
  }};
}

void CosineAnnealingLRConfig::describe(Fields<CosineAnnealingLRConfig>& f) {
  using T = CosineAnnealingLRConfig;
  f.tag("cosine_annealing");
  f.doc("Lowers the rate along a cosine, which climbs back after the duration.");
  f.add("duration", &T::duration, "The time taken to reach the lowest rate.").required();
  f.add("eta_min", &T::eta_min, "The lowest rate.").at_least(0);
}

}  // namespace nt
