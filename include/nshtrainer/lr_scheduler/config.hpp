#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/metric_config.hpp"
#include "nshtrainer/core/optimizer.hpp"
#include "nshtrainer/lr_scheduler/curve.hpp"
#include "nshtrainer/lr_scheduler/duration.hpp"

namespace nt {

class Run;

/// What a scheduler's config may know about the run.
struct NT_API SchedulerContext {
  /// The updates in one epoch, if known. Asking may load the data, so only epochs ask.
  std::function<std::optional<int64_t>()> updates_per_epoch;
  std::optional<MetricConfig> primary_metric;

  /// The duration in steps; throws a UsageError for epochs of unknown length.
  int64_t steps(const DurationConfig& duration) const;
};

/// Makes the optimizer follow the curve, advancing after every update.
NT_API ScheduledLR follow_curve(LRCurve curve, std::shared_ptr<Optimizer> optimizer);

/// The kind of config that builds a scheduler. An aggregate of this kind has either
/// `LRCurve curve(const SchedulerContext&) const`, or
/// `ScheduledLR create(std::shared_ptr<Optimizer>, const SchedulerContext&) const`.
class NT_API LRSchedulerConfigBase : public ConfigBase {
 public:
  /// Builds the scheduler, which sets the optimizer's first rates.
  virtual ScheduledLR create_scheduler(std::shared_ptr<Optimizer> optimizer,
                                       const SchedulerContext& context) const = 0;
  /// The rates, if they depend only on the steps taken.
  virtual std::optional<LRCurve> curve(const SchedulerContext&) const { return std::nullopt; }

  /// Every scheduler config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

template <class T>
struct LRSchedulerConfigBase::Adapter final : Adapted<LRSchedulerConfigBase, T> {
  using Adapted<LRSchedulerConfigBase, T>::Adapted;
  static constexpr bool kHasCurve = requires { &T::curve; };

  ScheduledLR create_scheduler(std::shared_ptr<Optimizer> optimizer,
                               const SchedulerContext& context) const override {
    if constexpr (kHasCurve) {
      return follow_curve(*curve(context), std::move(optimizer));
    } else {
      return validated(this->config).create(std::move(optimizer), context);
    }
  }

  std::optional<LRCurve> curve(const SchedulerContext& context) const override {
    if constexpr (kHasCurve) return validated(this->config).curve(context);
    return std::nullopt;
  }
};

/// Any scheduler's config.
struct NT_API LRSchedulerConfig : AnyConfig<LRSchedulerConfigBase> {
  using AnyConfig::AnyConfig;

  /// Builds the scheduler for a run; call it in `configure_optimizers`.
  ScheduledLR create(std::shared_ptr<Optimizer> optimizer, Run& run) const;
  /// Builds the scheduler for a loop of your own.
  ScheduledLR create(std::shared_ptr<Optimizer> optimizer,
                     const SchedulerContext& context = {}) const;
};

}  // namespace nt
