#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "optim/cpu_loop.hpp"
#include "optim/options.hpp"
#include "optim/slots.hpp"
#include "optim/tensor_batch.hpp"

namespace nt::optim {

/// Parameters, gradients and state, in that order, for tensors of one device and type.
using Columns = std::vector<TensorBatch>;

/// Calls LibTorch's fused kernel for a rule.
using FusedKernel = c10::function_ref<void(const Columns&)>;

/// Applies a rule's formula to each parameter in the fastest way that is safe for it. A formula is
/// `(X& param, const X& grad, X& state...)`, for `X` a tensor, a `TensorBatch` or `Lanes`.
class Updater {
 public:
  /// Reads `foreach` and `fused`, and refuses `capturable` and `differentiable`.
  explicit Updater(const Options& options);

  /// Updates the slots, giving the formula their state under `keys`.
  template <class Formula, std::convertible_to<std::string_view>... Keys>
  void apply(Slots slots, const Formula& formula, Keys... keys) const {
    apply(slots, FusedKernel(), formula, keys...);
  }

  /// The same, for a rule that LibTorch has a fused kernel for.
  template <class Formula, std::convertible_to<std::string_view>... Keys>
  void apply(Slots slots, FusedKernel kernel, const Formula& formula, Keys... keys) const {
    const std::array<std::string_view, sizeof...(Keys)> names{keys...};
    Plan plan = make_plan(slots, names, static_cast<bool>(kernel));
    apply_in_one_pass<names.size()>(formula, plan.stretches);
    const auto call = [&]<size_t... I>(auto& operands, std::index_sequence<I...>) {
      formula(operands[0], operands[1], operands[I + 2]...);
    };
    for (auto& tensors : plan.singles) call(tensors, std::index_sequence_for<Keys...>());
    for (Columns& columns : plan.batches) call(columns, std::index_sequence_for<Keys...>());
    for (const Columns& columns : plan.fused) kernel(columns);
  }

 private:
  enum class Route { one_pass, fused_kernel, batch, single };

  struct Plan {
    std::vector<Stretch> stretches;
    std::vector<Columns> fused;
    std::vector<Columns> batches;
    std::vector<std::vector<at::Tensor>> singles;
  };

  Route route(std::span<const at::Tensor* const> operands, bool has_kernel) const;
  Plan make_plan(Slots slots, std::span<const std::string_view> keys, bool has_kernel) const;

  std::optional<bool> foreach_;
  std::optional<bool> fused_;
};

/// A run's `step` for each tensor of a fused kernel, which reads it from their device.
std::vector<at::Tensor> steps_for(const Columns& columns, double step);

}  // namespace nt::optim
