#include "nshtrainer/core/metric_value.hpp"

#include <ATen/ops/scalar_tensor.h>
#include <c10/core/DefaultDtype.h>

#include <algorithm>
#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

MetricValue::MetricValue(const at::Tensor& tensor)
    : is_float64_(tensor.scalar_type() == at::kDouble) {
  if (tensor.is_cpu()) {
    number_ = tensor.item<double>();
  } else {
    *this = on_device(tensor);
  }
}

MetricValue MetricValue::on_device(const at::Tensor& tensor) {
  const auto widest = tensor.is_mps() ? at::kFloat : at::kDouble;
  MetricValue result;
  result.pending_ = tensor.detach().reshape({}).to(widest, /*non_blocking=*/false, /*copy=*/true);
  result.is_float64_ = tensor.scalar_type() == at::kDouble;
  return result;
}

double MetricValue::value() const { return ready() ? number_ : pending_.item<double>(); }

at::Tensor MetricValue::tensor() const {
  // Half precision is too coarse for a metric, even where it is the default.
  const auto type = c10::promoteTypes(c10::get_default_dtype_as_scalartype(),
                                      is_float64_ ? at::kDouble : at::kFloat);
  return ready() ? at::scalar_tensor(number_, type) : pending_.to(type, false, /*copy=*/true);
}

Value MetricValue::dump() const {
  return is_float64_ ? Value(at::scalar_tensor(value(), at::kDouble)) : Value(value());
}

MetricValue MetricValue::read(const Value& saved) {
  return saved.is_number() ? MetricValue(saved.as_double()) : MetricValue(as_tensor(saved));
}

MetricValue MetricValue::replaced(double number) const {
  MetricValue result(number);
  result.is_float64_ = is_float64_;
  return result;
}

MetricValue MetricValue::scaled(double factor) const {
  MetricValue result = replaced(number_ * factor);
  if (!ready()) result.pending_ = pending_.mul(factor);
  return result;
}

MetricValue MetricValue::divided(double divisor) const {
  MetricValue result = replaced(number_ / divisor);
  if (!ready()) result.pending_ = pending_.div(divisor);
  return result;
}

MetricValue MetricValue::combined(const MetricValue& other, Reduction reduction) const {
  if (ready() && !other.ready()) return other.combined(*this, reduction);
  const bool adds = reduction == Reduction::mean || reduction == Reduction::sum;
  const bool least = reduction == Reduction::min;
  MetricValue result;
  result.is_float64_ = is_float64_ || other.is_float64_;
  if (!ready()) {
    const at::Tensor second =
        other.ready() ? at::scalar_tensor(other.number_, pending_.options()) : other.pending_;
    if (adds) {
      result.pending_ = pending_.add(second);
    } else {
      result.pending_ = least ? pending_.minimum(second) : pending_.maximum(second);
    }
  } else if (adds || std::isnan(other.number_)) {
    result.number_ = number_ + other.number_;
  } else {
    result.number_ = least ? std::min(number_, other.number_) : std::max(number_, other.number_);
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
