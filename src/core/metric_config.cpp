#include "nshtrainer/core/metric_config.hpp"

#include <cmath>

namespace nt {

bool MetricConfig::is_better(double a, double b) const {
  return std::isnan(b) || (mode == Mode::min ? a <= b : a >= b);
}

void MetricConfig::describe(Fields<MetricConfig>& f) {
  f.doc("A logged metric, and which way is better.");
  f.add("monitor", &MetricConfig::monitor, "The name under which it is logged.").required();
  f.add("mode", &MetricConfig::mode, "Whether lower or higher is better.").required();
}

}  // namespace nt
