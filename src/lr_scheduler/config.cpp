#include "nshtrainer/core/run.hpp"
#include "nshtrainer/lr_scheduler/schedulers.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

int64_t SchedulerContext::steps(const DurationConfig& duration) const {
  if (const auto* steps = std::get_if<StepsConfig>(&duration)) return steps->value;
  const std::optional<int64_t> updates = updates_per_epoch ? updates_per_epoch() : std::nullopt;
  if (!updates) {
    throw UsageError(
        "a scheduler's duration is in epochs, but the training loader has no length; give it as a "
        "StepsConfig");
  }
  return std::get<EpochsConfig>(duration).to_steps(*updates).value;
}

Registry& LRSchedulerConfigBase::registry() {
  static Registry registry(
      "lr_scheduler",
      LRSchedulerConfig::add_to<LinearWarmupCosineDecayLRSchedulerConfig, ReduceLROnPlateauConfig,
                                StepLRConfig, MultiStepLRConfig, ExponentialLRConfig,
                                LinearLRConfig, CosineAnnealingLRConfig, OneCycleLRConfig,
                                WarmupStableDecayLRConfig>);
  return registry;
}

ScheduledLR LRSchedulerConfig::create(std::shared_ptr<Optimizer> optimizer, Run& run) const {
  return create(std::move(optimizer),
                {.updates_per_epoch = [&run] { return run.updates_per_epoch(); },
                 .primary_metric = run.settings().primary_metric});
}

ScheduledLR LRSchedulerConfig::create(std::shared_ptr<Optimizer> optimizer,
                                      const SchedulerContext& context) const {
  return (*this)->create_scheduler(std::move(optimizer), context);
}

}  // namespace nt
