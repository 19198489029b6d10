#include "trainer/schedulers.hpp"

#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void step_schedulers(Engine& engine, Interval interval, int64_t count, bool monitoring) {
  RunState& state = engine.state;
  if (state.optimizers.schedulers.empty() || !engine.model.automatic_optimization()) return;
  const InHook guard = engine.in({"lr_scheduler_step"});
  // A copy, since the hook may replace the schedulers.
  for (const ScheduledLR& entry : std::vector(state.optimizers.schedulers)) {
    if (entry.interval != interval || entry.monitor.has_value() != monitoring ||
        count % std::max<int64_t>(entry.frequency, 1) != 0) {
      continue;
    }
    std::optional<double> metric;
    if (monitoring) state.metrics.synchronize();
    if (monitoring && !entry.strict && !state.metrics.callback_metrics().contains(*entry.monitor)) {
      warn(concat("a scheduler was not stepped, since ", in_quotes(*entry.monitor),
                  " is not logged"));
      continue;
    }
    if (monitoring) metric = state.metrics.require(*entry.monitor, "a learning rate scheduler");
    engine.model.lr_scheduler_step(*entry.scheduler, metric);
  }
}

}  // namespace nt
