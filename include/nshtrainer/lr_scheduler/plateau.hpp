#pragma once

#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "nshtrainer/lr_scheduler/config.hpp"

namespace nt {

/// Whether a threshold is a share of the best value, or an amount.
enum class ThresholdMode { rel, abs };

/// The modes' names.
constexpr std::array<const char*, 2> enum_names(ThresholdMode) { return {"rel", "abs"}; }

/// Lowers the rate when a metric stops improving.
struct NT_API ReduceLROnPlateauConfig {
  std::optional<MetricConfig> metric;
  std::variant<int64_t, EpochsConfig> patience = static_cast<int64_t>(unset);
  double factor = unset;
  std::variant<int64_t, EpochsConfig> cooldown = 0;
  std::variant<double, std::vector<double>> min_lr = 0.0;
  double eps = 1e-8;
  double threshold = 1e-4;
  ThresholdMode threshold_mode = ThresholdMode::rel;

  /// Builds the scheduler, which steps once an epoch.
  ScheduledLR create(std::shared_ptr<Optimizer> optimizer, const SchedulerContext& context) const;
  static void describe(Fields<ReduceLROnPlateauConfig>& f);
};

}  // namespace nt
