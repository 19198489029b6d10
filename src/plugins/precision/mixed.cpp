#include "plugins/precision/mixed.hpp"

#include <ATen/autocast_mode.h>

#include <cmath>

#include "nshtrainer/core/gradients.hpp"

namespace nt {
namespace {

// Autocast's cached copies of the weights go stale at each update and hold no graph after a pass
// without gradients, so they are never kept.
class AutocastScope final : public Scope {
 public:
  AutocastScope(c10::DeviceType device, c10::ScalarType type)
      : device_(device),
        was_enabled_(at::autocast::is_autocast_enabled(device)),
        was_caching_(at::autocast::is_autocast_cache_enabled()),
        previous_type_(at::autocast::get_autocast_dtype(device)) {
    at::autocast::set_autocast_enabled(device, true);
    at::autocast::set_autocast_dtype(device, type);
    at::autocast::set_autocast_cache_enabled(false);
  }

  ~AutocastScope() override {
    at::autocast::set_autocast_enabled(device_, was_enabled_);
    at::autocast::set_autocast_dtype(device_, previous_type_);
    at::autocast::set_autocast_cache_enabled(was_caching_);
  }

 private:
  c10::DeviceType device_;
  bool was_enabled_;
  bool was_caching_;
  c10::ScalarType previous_type_;
};

}  // namespace

std::unique_ptr<Scope> MixedPrecision::step_scope() {
  return std::make_unique<AutocastScope>(device_, type_);
}

at::Tensor MixedPrecision::scale(const at::Tensor& loss) {
  if (!scales_loss()) return loss;
  // Backward may add to gradients that were unscaled for an update which did not follow.
  for (const auto& item : unscaled_) scale_gradients(gradients_of(item.second), scale_);
  unscaled_.clear();
  applied_scale_ = scale_;
  return loss.to(c10::promoteTypes(loss.scalar_type(), at::kFloat)) * scale_;
}

void MixedPrecision::unscale(Optimizer& optimizer) {
  if (!scales_loss() || unscaled_.contains(&optimizer)) return;
  const std::vector<at::Tensor>& parameters = unscaled_[&optimizer] = optimizer.parameters();
  const c10::NoGradGuard no_grad;
  std::map<std::pair<std::string, c10::ScalarType>, std::vector<at::Tensor>> alike;
  for (const at::Tensor& gradient : gradients_of(parameters)) {
    alike[{gradient.device().str(), gradient.scalar_type()}].push_back(
        gradient.is_sparse() ? gradient._values() : gradient);
  }
  for (const auto& [kind, gradients] : alike) {
    at::Tensor found = at::zeros({}, gradients[0].options().dtype(at::kFloat));
    at::_amp_foreach_non_finite_check_and_unscale_(gradients, found,
                                                   at::full_like(found, 1 / applied_scale_));
    if (found.item<float>() != 0) overflowed_.insert(&optimizer);
  }
}

bool MixedPrecision::accept_update(Optimizer& optimizer) {
  if (!scales_loss()) return true;
  unscale(optimizer);
  unscaled_.erase(&optimizer);
  const bool overflowed = overflowed_.erase(&optimizer) > 0;
  clean_updates_ = overflowed ? 0 : clean_updates_ + 1;
  if (overflowed) {
    scale_ *= backoff_factor_;
  } else if (clean_updates_ >= growth_interval_) {
    clean_updates_ = 0;
    if (scale_ * growth_factor_ <= std::numeric_limits<float>::max()) scale_ *= growth_factor_;
  }
  return !overflowed;
}

Value MixedPrecision::state_dict() const {
  if (!scales_loss()) return {};
  return Dict{{"scale", scale_},
              {"growth_factor", growth_factor_},
              {"backoff_factor", backoff_factor_},
              {"growth_interval", growth_interval_},
              {"_growth_tracker", clean_updates_}};
}

void MixedPrecision::load_state_dict(const Value& state) {
  unscaled_.clear();
  overflowed_.clear();
  applied_scale_ = scale_ = state.at("scale").as_double();
  growth_factor_ = state.at("growth_factor").as_double();
  backoff_factor_ = state.at("backoff_factor").as_double();
  growth_interval_ = state.at("growth_interval").as_int();
  clean_updates_ = state.at("_growth_tracker").as_int();
}

}  // namespace nt
