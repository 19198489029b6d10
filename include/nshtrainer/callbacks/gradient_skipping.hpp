#pragma once

#include <optional>
#include <string>
#include <variant>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Skips updates whose gradients are too large.
struct NT_API GradientSkippingCallbackConfig {
  double threshold = unset;
  std::variant<std::string, double> norm_type = 2.0;
  std::optional<int64_t> start_after_n_steps = 100;
  bool skip_non_finite = false;

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<GradientSkippingCallbackConfig>& f);
};

/// Drops an update's gradients before clipping, so that the weights and the optimizer's state stay
/// as they are while the step count and the schedulers advance.
class NT_API GradientSkippingCallback : public Callback {
 public:
  explicit GradientSkippingCallback(const GradientSkippingCallbackConfig& config);

  /// The updates skipped so far.
  int64_t skipped_steps() const { return skipped_steps_; }

  void on_before_optimizer_step(Run& run, Optimizer& optimizer) override;
  Value state_dict() const override { return Dict{{"skipped_steps", skipped_steps_}}; }
  void load_state_dict(const Value& state) override {
    skipped_steps_ = state.at("skipped_steps").as_int();
  }

 private:
  GradientSkippingCallbackConfig config_;
  int64_t skipped_steps_ = 0;
};

}  // namespace nt
