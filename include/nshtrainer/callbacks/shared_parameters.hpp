#pragma once

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Divides the gradient of each of the model's `shared_parameters` by its factor, once per update.
class NT_API SharedParametersCallback : public Callback {
 public:
  void on_before_optimizer_step(Run& run, Optimizer& optimizer) override;

 private:
  bool warned_ = false;
};

/// Divides the gradient of each of the model's `shared_parameters` by its factor.
struct NT_API SharedParametersCallbackConfig {
  /// Builds the callback.
  static std::shared_ptr<Callback> create(const RunSettings& settings);
  static void describe(Fields<SharedParametersCallbackConfig>& f);
};

}  // namespace nt
