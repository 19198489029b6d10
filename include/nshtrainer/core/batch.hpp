#pragma once

#include <memory>
#include <optional>
#include <typeinfo>

#include "nshtrainer/core/batch_traits.hpp"
#include "nshtrainer/core/state.hpp"

namespace nt {

/// A batch of any type.
class NT_API Batch {
 public:
  /// Takes a value, which `BatchTraits<T>` moves and counts.
  template <class T>
    requires(!std::same_as<T, Batch>)
  explicit Batch(T value) : held_(std::make_unique<Holder<T>>(std::move(value))) {}

  /// The value; throws a UsageError that names both types if it is not a `T`.
  template <class T>
  const T& get() const {
    if (held_->type() != typeid(T)) throw_wrong_type(typeid(T));
    return static_cast<const Holder<T>&>(*held_).value;
  }

  /// Whether the value is a `T`.
  template <class T>
  bool holds() const {
    return held_->type() == typeid(T);
  }

  /// Puts the batch's tensors in their place.
  void place(const Placement& placement) { held_->place(placement); }

  /// The number of samples, or nothing if the batch's parts do not make that clear.
  std::optional<int64_t> size() const;

 private:
  struct Held {
    virtual ~Held() = default;
    virtual const std::type_info& type() const = 0;
    virtual void place(const Placement& placement) = 0;
    virtual void count(SampleCount& samples) const = 0;
  };

  template <class T>
  struct Holder final : Held {
    explicit Holder(T batch) : value(std::move(batch)) {}
    const std::type_info& type() const override { return typeid(T); }
    void place(const Placement& placement) override { BatchTraits<T>::place(value, placement); }
    void count(SampleCount& samples) const override { BatchTraits<T>::count(value, samples); }
    T value;
  };

  [[noreturn]] void throw_wrong_type(const std::type_info& wanted) const;

  std::unique_ptr<Held> held_;
};

/// Which batch of which loader is being run.
struct BatchPosition {
  int64_t index = 0;
  /// Set only when the stage has several loaders.
  std::optional<int64_t> loader;
};

/// What a step returns. The default holds no loss, and skips the batch in training.
struct StepOutput {
  StepOutput() = default;
  /// A loss that is a mean over `weight` items, such as tokens.
  StepOutput(at::Tensor mean_loss, double weight = 1)
      : loss(std::move(mean_loss)), loss_weight(weight) {}

  at::Tensor loss;
  /// This batch's share of an update's gradient, relative to the others in the update.
  double loss_weight = 1;
  /// Anything else for the batch-end hooks; in prediction, the prediction.
  Value data;
};

}  // namespace nt
