#include "nshtrainer/core/metric_value.hpp"

#include <ATen/ops/scalar_tensor.h>
#include <c10/core/DefaultDtype.h>

#include <algorithm>
#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

MetricValue::MetricValue(const at::Tensor& tensor) {
  if (!tensor.is_cpu()) {
    *this = on_device(tensor);
  } else {
    number_ = tensor.item<double>();
  }
}

MetricValue MetricValue::on_device(const at::Tensor& tensor) {
  const auto widest = tensor.is_mps() ? at::kFloat : at::kDouble;
  MetricValue result;
  result.pending_ = tensor.detach().reshape({}).to(widest, /*non_blocking=*/false, /*copy=*/true);
  return result;
}

double MetricValue::value() const { return ready() ? number_ : pending_.item<double>(); }

at::Tensor MetricValue::tensor() const {
  // Half precision is too coarse for a metric, even where it is the default.
  const auto type = c10::promoteTypes(c10::get_default_dtype_as_scalartype(), at::kFloat);
  return ready() ? at::scalar_tensor(number_, type) : pending_.to(type, false, /*copy=*/true);
}

MetricValue MetricValue::scaled(double factor) const {
  MetricValue result(number_ * factor);
  if (!ready()) result.pending_ = pending_.mul(factor);
  return result;
}

MetricValue MetricValue::divided(double divisor) const {
  MetricValue result(number_ / divisor);
  if (!ready()) result.pending_ = pending_.div(divisor);
  return result;
}

MetricValue MetricValue::combined(const MetricValue& other, Reduction reduction) const {
  const bool adds = reduction == Reduction::mean || reduction == Reduction::sum;
  if (ready() && other.ready()) {
    if (adds || std::isnan(other.number_)) return number_ + other.number_;
    return reduction == Reduction::min ? std::min(number_, other.number_)
                                       : std::max(number_, other.number_);
  }
  if (ready()) return other.combined(*this, reduction);
  const at::Tensor second =
      other.ready() ? at::scalar_tensor(other.number_, pending_.options()) : other.pending_;
  MetricValue result;
  if (adds) {
    result.pending_ = pending_.add(second);
  } else {
    result.pending_ =
        reduction == Reduction::min ? pending_.minimum(second) : pending_.maximum(second);
  }
  return result;
}

Numbers numbers_of(const MetricMap& metrics) {
  Numbers numbers;
  for (const auto& [name, value] : metrics)
    numbers.emplace_hint(numbers.end(), name, value.value());
  return numbers;
}

void StatefulMetric::combine(Collectives&) {
  throw UsageError(concat(class_name(typeid(*this)), " would count one rank's samples only; ",
                          "override its combine method"));
}

}  // namespace nt
