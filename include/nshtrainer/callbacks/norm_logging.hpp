#pragma once

#include <map>
#include <string>
#include <variant>

#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/core/metric_value.hpp"

namespace nt {

/// Which norm to log: false for none, true for the 2-norm, or p as a number or as `"inf"`.
using NormSetting = std::variant<bool, std::string, double>;

/// Logs the norms of gradients and parameters.
struct NT_API NormLoggingCallbackConfig {
  NormSetting log_grad_norm = false;
  NormSetting log_grad_norm_per_param = false;
  NormSetting log_param_norm = false;
  NormSetting log_param_norm_per_param = false;

  /// Builds the callback, unless every norm is off.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<NormLoggingCallbackConfig>& f);
};

/// Logs norms before each update, when the gradients are complete, unscaled and not yet clipped.
class NT_API NormLoggingCallback : public Callback {
 public:
  explicit NormLoggingCallback(const NormLoggingCallbackConfig& config);

  void on_train_epoch_start(Run& run) override;
  void on_train_batch_start(Run&, const Batch&, const BatchPosition&) override { early_.clear(); }
  void on_after_backward(Run& run) override;
  void on_before_optimizer_step(Run& run, Optimizer& optimizer) override;
  void on_train_end(Run&) override { parameters_.clear(); }

 private:
  MetricMap measure(Run& run, const Optimizer& optimizer, double loss_scale) const;

  NormLoggingCallbackConfig config_;
  NamedTensors parameters_;
  std::map<const Optimizer*, MetricMap> early_;  // What the latest manual backward left.
};

}  // namespace nt
