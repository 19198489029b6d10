#pragma once

#include <map>
#include <set>
#include <vector>

#include "nshtrainer/core/plugin.hpp"

namespace nt {

/// Runs steps under autocast and, in float16, scales the loss as `torch.amp.GradScaler` does.
class MixedPrecision final : public Precision {
 public:
  MixedPrecision(c10::DeviceType device, c10::ScalarType type) : device_(device), type_(type) {}

  std::string name() const override { return scales_loss() ? "16-mixed" : "bf16-mixed"; }
  std::unique_ptr<Scope> step_scope() override;
  bool scales_loss() const override { return type_ == c10::kHalf; }
  at::Tensor scale(const at::Tensor& loss) override;
  void unscale(Optimizer& optimizer) override;
  bool accept_update(Optimizer& optimizer) override;
  std::string state_key() const override { return "MixedPrecision"; }
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;

 private:
  c10::DeviceType device_;
  c10::ScalarType type_;
  double scale_ = 65536;
  double growth_factor_ = 2;
  double backoff_factor_ = 0.5;
  int64_t growth_interval_ = 2000;
  int64_t clean_updates_ = 0;
  // That of the latest loss, which gradients keep when another optimizer's update changes `scale_`.
  double applied_scale_ = scale_;
  // The parameters of each optimizer whose gradients have been unscaled and not yet applied.
  std::map<const Optimizer*, std::vector<at::Tensor>> unscaled_;
  std::set<const Optimizer*> overflowed_;
};

}  // namespace nt
