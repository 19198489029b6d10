#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "nshtrainer/core/logger.hpp"
#include "nshtrainer/core/state.hpp"

namespace nt {

class Collectives;

/// How a metric's values over an epoch become one.
enum class Reduction { mean, sum, min, max };

/// The reductions' names.
constexpr std::array<const char*, 4> enum_names(Reduction) { return {"mean", "sum", "min", "max"}; }

/// A number that a device may still be computing. Only `value` waits for it.
class NT_API MetricValue {
 public:
  MetricValue(double number = 0) : number_(number) {}
  /// The value that a one-element tensor has now, whatever is later done to the tensor.
  MetricValue(const at::Tensor& tensor);
  /// Like the constructor, but stays on the tensor's device even if that is the CPU.
  static MetricValue on_device(const at::Tensor& tensor);

  /// Whether `value` returns without waiting.
  bool ready() const { return !pending_.defined(); }
  /// The number.
  double value() const;
  /// The number as a tensor: float64 if it came from one, and else of the default floating type.
  at::Tensor tensor() const;

  /// The number as a leaf, for a checkpoint or another rank.
  Value dump() const;
  /// Restores what `dump` gave.
  static MetricValue read(const Value& saved);

  /// Another number, of this one's precision.
  MetricValue replaced(double number) const;
  /// This times `factor`.
  MetricValue scaled(double factor) const;
  /// This over `divisor`.
  MetricValue divided(double divisor) const;
  /// The sum, minimum or maximum of the two; for a mean, the sum. NaN spreads.
  MetricValue combined(const MetricValue& other, Reduction reduction) const;

 private:
  double number_ = 0;
  at::Tensor pending_;
  bool is_float64_ = false;
};

/// Values by metric name.
using MetricMap = std::map<std::string, MetricValue, std::less<>>;

/// The values as numbers, waiting for any that a device is still computing.
NT_API Numbers numbers_of(const MetricMap& metrics);

/// A metric that gathers its own state over an epoch, such as an F1 score.
class NT_API StatefulMetric {
 public:
  virtual ~StatefulMetric() = default;

  /// Its value on the latest batch alone, if that was computed.
  virtual std::optional<MetricValue> latest() const = 0;
  /// Takes in what the other ranks have gathered, once per epoch and before `compute`. A metric
  /// that does not override this is an error on several ranks.
  virtual void combine(Collectives& peers);
  /// Its value over the epoch so far.
  virtual MetricValue compute() = 0;
  /// Starts again; called once per epoch, after the epoch-end hooks.
  virtual void reset() = 0;
  /// Tells this metric from others, for one that stands in for an object elsewhere.
  virtual const void* identity() const { return this; }

  /// What it has gathered, for a checkpoint taken within an epoch.
  virtual Value state_dict() const = 0;
  /// Restores what `state_dict` gave.
  virtual void load_state_dict(const Value& state) = 0;
};

/// Stateful metrics, under names that stay the same from run to run.
using StatefulMetrics = std::map<std::string, std::shared_ptr<StatefulMetric>>;

}  // namespace nt
