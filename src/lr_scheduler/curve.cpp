#include "nshtrainer/lr_scheduler/curve.hpp"

#include "nshtrainer/lr_scheduler/config.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

class CurveScheduler final : public Scheduler {
 public:
  CurveScheduler(LRCurve curve, std::shared_ptr<Optimizer> optimizer)
      : curve_(std::move(curve)), optimizer_(std::move(optimizer)) {
    set_momentum();
    for (size_t group = 0; group < optimizer_->group_count(); ++group) {
      const double base = initial_rate(group);
      rates_.push_back({.base = base, .last = base});
    }
    set_rates();
  }

  void step(std::optional<double>) override {
    ++steps_;
    set_rates();
    set_momentum();
  }

  // The keys are those of torch's schedulers, which have no scales.
  Value state_dict() const override {
    const auto column = [&](double GroupRate::* member) {
      List values;
      for (const GroupRate& rate : rates_) values.emplace_back(rate.*member);
      return values;
    };
    return Dict{{"last_epoch", steps_},
                {"_step_count", steps_ + 1},
                {"base_lrs", column(&GroupRate::base)},
                {"_last_lr", column(&GroupRate::last)},
                {"lr_scales", column(&GroupRate::scale)}};
  }

  void load_state_dict(const Value& state) override {
    const Value* bases = state.find("base_lrs");
    if (bases == nullptr || bases->as_list().size() != rates_.size()) {
      throw UsageError("the saved scheduler is of another kind, or has other parameter groups");
    }
    std::vector<GroupRate> rates;
    for (size_t group = 0; group < rates_.size(); ++group) {
      const auto saved = [&](const char* key) {
        return state.at(key).as_list().at(group).as_double();
      };
      rates.push_back({.base = saved("base_lrs"),
                       .last = saved("_last_lr"),
                       .scale = state.find("lr_scales") != nullptr ? saved("lr_scales") : 1});
    }
    steps_ = state.at("last_epoch").as_int();
    rates_ = std::move(rates);
  }

 private:
  // As in torch, `max_lr` marks an `initial_lr` that is already divided.
  double initial_rate(size_t group) {
    const double current = optimizer_->option(group, "lr").as_double();
    const Value known = optimizer_->option(group, "initial_lr");
    double base = known.is_null() ? current : known.as_double();
    const bool divided = !known.is_null() && !optimizer_->option(group, "max_lr").is_null();
    if (curve_.initial_divisor != 1 && !divided) {
      optimizer_->set_option(group, "max_lr", base);
      optimizer_->set_option(group, "lr", current / curve_.initial_divisor);
      base /= curve_.initial_divisor;
    }
    optimizer_->set_option(group, "initial_lr", base);
    return base;
  }

  void set_rates() {
    if (optimizer_->group_count() != rates_.size()) {
      throw UsageError("the optimizer's parameter groups have changed; create its scheduler again");
    }
    for (size_t group = 0; group < rates_.size(); ++group) {
      const double current = optimizer_->option(group, "lr").as_double();
      rates_[group] = curve_.advance(rates_[group], current, steps_);
      optimizer_->set_option(group, "lr", rates_[group].last);
    }
  }

  void set_momentum() {
    if (!curve_.momentum) return;
    const double momentum = curve_.momentum(steps_);
    for (size_t group = 0; group < optimizer_->group_count(); ++group) {
      if (const Value betas = optimizer_->option(group, "betas"); !betas.is_null()) {
        optimizer_->set_option(group, "betas", Tuple{{momentum, betas.as_list().at(1)}});
      } else if (!optimizer_->option(group, "momentum").is_null()) {
        optimizer_->set_option(group, "momentum", momentum);
      } else {
        throw UsageError(concat(optimizer_->name(),
                                " has no momentum to schedule; set cycle_momentum to false"));
      }
    }
  }

  LRCurve curve_;
  std::shared_ptr<Optimizer> optimizer_;
  std::vector<GroupRate> rates_;
  int64_t steps_ = 0;
};

}  // namespace

GroupRate LRCurve::advance(GroupRate group, double current, int64_t step) const {
  if (current != group.last) {
    const double unchanged = step == 0 ? group.base : rate(group.base, step - 1);
    if (unchanged != 0) group.scale = current / unchanged;
  }
  group.last = group.scale * rate(group.base, step);
  return group;
}

ScheduledLR follow_curve(LRCurve curve, std::shared_ptr<Optimizer> optimizer) {
  auto scheduler = std::make_shared<CurveScheduler>(std::move(curve), optimizer);
  return {.scheduler = std::move(scheduler),
          .optimizer = std::move(optimizer),
          .interval = Interval::step};
}

}  // namespace nt
