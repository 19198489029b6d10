#include "nshtrainer/lr_scheduler/plateau.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

int64_t whole_checks(const std::variant<int64_t, EpochsConfig>& count) {
  const auto* epochs = std::get_if<EpochsConfig>(&count);
  if (epochs == nullptr) return std::get<int64_t>(count);
  return EpochsConfig{std::trunc(epochs->epochs())}.to_steps(1).value;
}

std::vector<double> lowest_rates(const std::variant<double, std::vector<double>>& min_lr,
                                 size_t groups) {
  const auto* each = std::get_if<std::vector<double>>(&min_lr);
  if (each == nullptr) return std::vector<double>(groups, std::get<double>(min_lr));
  if (each->size() != groups) {
    throw ConfigError(
        concat("min_lr has ", each->size(), " rates for ", groups, " parameter groups"));
  }
  return *each;
}

class PlateauScheduler final : public Scheduler {
 public:
  PlateauScheduler(ReduceLROnPlateauConfig config, Mode mode, std::shared_ptr<Optimizer> optimizer)
      : config_(std::move(config)),
        optimizer_(std::move(optimizer)),
        sign_(mode == Mode::min ? 1 : -1),
        best_(sign_ * std::numeric_limits<double>::infinity()) {
    lowest_rates(config_.min_lr, optimizer_->group_count());  // A wrong count is refused now.
  }

  void step(std::optional<double> metric) override {
    if (!metric) throw UsageError("a plateau scheduler must be given its metric's value");
    ++checks_;
    ++bad_checks_;
    if (is_better(*metric)) {
      best_ = *metric;
      bad_checks_ = 0;
    }
    if (cooldown_left_ > 0) {
      --cooldown_left_;
      bad_checks_ = 0;
    }
    if (bad_checks_ > whole_checks(config_.patience)) {
      lower_rates();
      cooldown_left_ = whole_checks(config_.cooldown);
      bad_checks_ = 0;
    }
  }

  // The keys are those of torch's ReduceLROnPlateau.
  Value state_dict() const override {
    List rates;
    for (size_t group = 0; group < optimizer_->group_count(); ++group) {
      rates.push_back(optimizer_->option(group, "lr"));
    }
    return Dict{{"last_epoch", checks_},
                {"best", best_},
                {"num_bad_epochs", bad_checks_},
                {"cooldown_counter", cooldown_left_},
                {"_last_lr", std::move(rates)}};
  }

  void load_state_dict(const Value& state) override {
    if (state.find("best") == nullptr) throw UsageError("the saved scheduler is of another kind");
    best_ = state.at("best").as_double();
    checks_ = state.at("last_epoch").as_int();
    bad_checks_ = state.at("num_bad_epochs").as_int();
    cooldown_left_ = state.at("cooldown_counter").as_int();
  }

 private:
  bool is_better(double value) const {
    const double margin = sign_ * config_.threshold;
    const double bar =
        config_.threshold_mode == ThresholdMode::rel ? best_ * (1 - margin) : best_ - margin;
    return sign_ * value < sign_ * bar;
  }

  void lower_rates() {
    const std::vector<double> lowest = lowest_rates(config_.min_lr, optimizer_->group_count());
    for (size_t group = 0; group < lowest.size(); ++group) {
      const double rate = optimizer_->option(group, "lr").as_double();
      const double lower = std::max(rate * config_.factor, lowest[group]);
      if (rate - lower > config_.eps) optimizer_->set_option(group, "lr", lower);
    }
  }

  ReduceLROnPlateauConfig config_;
  std::shared_ptr<Optimizer> optimizer_;
  double sign_;  // 1 if lower is better, else -1.
  double best_;
  int64_t checks_ = 0;
  int64_t bad_checks_ = 0;
  int64_t cooldown_left_ = 0;
};

}  // namespace

ScheduledLR ReduceLROnPlateauConfig::create(std::shared_ptr<Optimizer> optimizer,
                                            const SchedulerContext& context) const {
  const std::optional<MetricConfig>& watched = metric ? metric : context.primary_metric;
  if (!watched)
    throw UsageError("a plateau scheduler needs a metric, or the trainer's primary_metric");
  auto scheduler = std::make_shared<PlateauScheduler>(validated(*this), watched->mode, optimizer);
  return {.scheduler = std::move(scheduler),
          .optimizer = std::move(optimizer),
          .monitor = watched->monitor};
}

void ReduceLROnPlateauConfig::describe(Fields<ReduceLROnPlateauConfig>& f) {
  using T = ReduceLROnPlateauConfig;
  f.tag("reduce_lr_on_plateau");
  f.doc("Lowers the rate when a metric stops improving.");
  f.add("metric", &T::metric, "The metric to watch; null for the trainer's primary metric.");
  f.add("patience", &T::patience, "The bad checks in a row that are let pass.")
      .required()
      .at_least(0);
  f.add("factor", &T::factor, "What the rate is multiplied by.").required().at_least(0).below(1);
  f.add("cooldown", &T::cooldown, "The checks after a drop that do not count.").at_least(0);
  f.add("min_lr", &T::min_lr, "The lowest rate, for all groups or for each.").at_least(0);
  f.add("eps", &T::eps, "A drop no larger than this is not made.").at_least(0);
  f.add("threshold", &T::threshold, "The least change that counts as an improvement.");
  f.add("threshold_mode", &T::threshold_mode, "Whether the threshold is relative or absolute.");
}

}  // namespace nt
