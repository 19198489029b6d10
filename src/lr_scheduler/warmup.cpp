#include "nshtrainer/lr_scheduler/warmup.hpp"

#include <algorithm>

#include "lr_scheduler/ramps.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

namespace {

template <class T>
void describe_warmup(Fields<T>& f) {
  f.add("warmup_duration", &T::warmup_duration, "The length of the warm-up.").required();
  f.add("max_duration", &T::max_duration, "The whole length, warm-up included.").required();
  f.add("warmup_start_lr_factor", &T::warmup_start_lr_factor, "The first rate, as a factor.")
      .at_least(0);
  f.add("min_lr_factor", &T::min_lr_factor, "The last rate, as a factor.").at_least(0);
}

}  // namespace

LRCurve LinearWarmupCosineDecayLRSchedulerConfig::curve(const SchedulerContext& context) const {
  const int64_t warmup = std::max<int64_t>(1, context.steps(warmup_duration));
  const int64_t total = std::max<int64_t>(1, context.steps(max_duration));
  if (annealing && total <= warmup) {
    throw ConfigError(concat("with annealing, max_duration (", total,
                             " steps) must be longer than warmup_duration (", warmup, " steps)"));
  }
  return {[*this, warmup, total](double base, int64_t step) {
    if (step == 0) return base * warmup_start_lr_factor;
    if (step < warmup)
      return base * ramp(Ramp::linear, warmup_start_lr_factor, 1, share_of(step, warmup - 1));
    if (step == warmup) return base;
    if (step >= total && !annealing) return base * min_lr_factor;
    return base * ramp(Ramp::cos, 1, min_lr_factor, share_of(step - warmup, total - warmup));
  }};
}

void LinearWarmupCosineDecayLRSchedulerConfig::describe(
    Fields<LinearWarmupCosineDecayLRSchedulerConfig>& f) {
  using T = LinearWarmupCosineDecayLRSchedulerConfig;
  f.tag("linear_warmup_cosine_decay");
  f.doc("A linear warm-up, and then a cosine decay.");
  describe_warmup(f);
  f.add("annealing", &T::annealing, "Follow the cosine back up after max_duration.");
}

LRCurve WarmupStableDecayLRConfig::curve(const SchedulerContext& context) const {
  const int64_t warmup = context.steps(warmup_duration);
  const int64_t decay = context.steps(decay_duration);
  const int64_t total = context.steps(max_duration);
  if (warmup > total - decay) {
    throw ConfigError(concat("warmup_duration (", warmup, " steps) and decay_duration (", decay,
                             " steps) do not fit in max_duration (", total, " steps)"));
  }
  return {[*this, warmup, decay, total](double base, int64_t step) {
    if (step < warmup)
      return base * ramp(Ramp::linear, warmup_start_lr_factor, 1, share_of(step, warmup));
    if (step <= total - decay) return base;
    if (step >= total) return base * min_lr_factor;
    return base * ramp(decay_strategy, 1, min_lr_factor, share_of(step - (total - decay), decay));
  }};
}

void WarmupStableDecayLRConfig::describe(Fields<WarmupStableDecayLRConfig>& f) {
  using T = WarmupStableDecayLRConfig;
  f.tag("warmup_stable_decay");
  f.doc("A linear warm-up, a constant rate, and a decay at the end.");
  describe_warmup(f);
  f.add("decay_duration", &T::decay_duration, "The length of the final decay.").required();
  f.add("decay_strategy", &T::decay_strategy, "The shape of the decay.");
}

}  // namespace nt
