#pragma once

#include <set>
#include <string>
#include <vector>

#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/core/strategy.hpp"

namespace nt {

/// Reports gradients that are missing, NaN or infinite.
struct NT_API FiniteChecksCallbackConfig {
  bool nonfinite_grads = true;
  bool none_grads = true;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<FiniteChecksCallbackConfig>& f);
};

/// A sentence for each trainable parameter whose gradient fails one of the checks.
NT_API std::vector<std::string> gradient_problems(const NamedTensors& parameters,
                                                  const FiniteChecksCallbackConfig& checks,
                                                  const Strategy& strategy = {});

/// Checks the gradients after each backward pass, and reports each problem as it begins.
class NT_API FiniteChecksCallback : public Callback {
 public:
  explicit FiniteChecksCallback(const FiniteChecksCallbackConfig& config = {}) : config_(config) {}

  void on_after_backward(Run& run) override;

 private:
  FiniteChecksCallbackConfig config_;
  std::set<std::string> ongoing_;
};

}  // namespace nt
