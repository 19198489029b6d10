#pragma once

#include <array>
#include <string>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// Which direction of a metric is better.
enum class Mode { min, max };

/// The modes' names.
constexpr std::array<const char*, 2> enum_names(Mode) { return {"min", "max"}; }

/// A logged metric, and which way is better.
struct NT_API MetricConfig {
  std::string monitor;
  Mode mode = Mode::min;

  /// Whether `a` is at least as good as `b`. NaN is worse than any number.
  bool is_better(double a, double b) const;

  static void describe(Fields<MetricConfig>& f);
};

}  // namespace nt
