#include "nshtrainer/callbacks/lr_monitor.hpp"

#include <algorithm>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

struct RateSource {
  const Optimizer* optimizer;
  std::string name;
  std::optional<Interval> interval;  // Unset if there is no scheduler.
};

// Each scheduler's optimizer, and then those that have no scheduler.
std::vector<RateSource> rate_sources(Run& run) {
  std::vector<RateSource> sources;
  std::map<std::string, int> seen;
  const auto default_name = [&](const Optimizer& optimizer) {
    const std::string name = "lr-" + optimizer.name();
    const int earlier = seen[name]++;
    return earlier == 0 ? name : name + '-' + std::to_string(earlier);
  };
  for (const ScheduledLR& entry : run.schedulers()) {
    if (!entry.optimizer) continue;
    sources.push_back({entry.optimizer.get(),
                       entry.name ? *entry.name : default_name(*entry.optimizer), entry.interval});
  }
  for (const auto& optimizer : run.optimizers()) {
    if (std::ranges::count(sources, optimizer.get(), &RateSource::optimizer) == 0) {
      sources.push_back({optimizer.get(), default_name(*optimizer)});
    }
  }
  return sources;
}

std::string group_suffix(const Optimizer& optimizer, size_t group) {
  const Value name = optimizer.option(group, "name");
  if (!name.is_null()) return '/' + (name.is_string() ? name.as_string() : name.summary());
  return optimizer.group_count() > 1 ? "/pg" + std::to_string(group + 1) : "";
}

double number_or_zero(const Value& option) {
  if (const auto* tensor = option.get_if<at::Tensor>()) return tensor->item<double>();
  return option.is_number() ? option.as_double() : 0;
}

double momentum_of(const Optimizer& optimizer, size_t group) {
  const Value betas = optimizer.option(group, "betas");
  return number_or_zero(betas.is_sequence() ? betas.as_list().at(0)
                                            : optimizer.option(group, "momentum"));
}

}  // namespace

void LearningRateMonitor::on_train_start(Run&) {
  rates_.clear();
  latest_.clear();
}

void LearningRateMonitor::on_train_batch_start(Run& run, const Batch&,
                                               const BatchPosition& position) {
  if (run.is_logging_step() && position.index % run.schedule().accumulate_grad_batches == 0) {
    log_rates(run, Interval::step);
  }
}

void LearningRateMonitor::log_rates(Run& run, Interval moment) {
  if (run.loggers().empty()) return;
  Numbers values;
  for (const RateSource& source : rate_sources(run)) {
    if (config_.logging_interval.value_or(source.interval.value_or(moment)) == moment) {
      read_groups(*source.optimizer, source.name, values);
    }
  }
  if (values.empty()) return;
  for (const auto& [name, value] : values) {
    latest_[name] = value;
    run.metrics().callback_metrics()[name] = value;
  }
  run.log_metrics(values, run.progress().updates);
}

void LearningRateMonitor::read_groups(const Optimizer& optimizer, const std::string& name,
                                      Numbers& values) {
  for (size_t group = 0; group < optimizer.group_count(); ++group) {
    const Value rate = optimizer.option(group, "lr");
    if (!rate.is_number()) continue;  // Some optimizers choose their own.
    std::string key = name + group_suffix(optimizer, group);
    // Groups of one name must not hide each other.
    if (values.contains(key)) key += concat("/pg", group + 1);
    rates_[key].push_back(values[key] = rate.as_double());
    if (config_.log_momentum) values[key + "-momentum"] = momentum_of(optimizer, group);
    if (config_.log_weight_decay) {
      values[key + "-weight_decay"] = number_or_zero(optimizer.option(group, "weight_decay"));
    }
  }
}

std::shared_ptr<Callback> LearningRateMonitorConfig::create(const RunSettings&) const {
  return std::make_shared<LearningRateMonitor>(*this);
}

void LearningRateMonitorConfig::describe(Fields<LearningRateMonitorConfig>& f) {
  using T = LearningRateMonitorConfig;
  f.tag("learning_rate_monitor");
  f.doc("Logs the learning rates.");
  f.add("logging_interval", &T::logging_interval,
        "When to log; by default as each scheduler steps.");
  f.add("log_momentum", &T::log_momentum, "Also log the momentum, or the first beta.");
  f.add("log_weight_decay", &T::log_weight_decay, "Also log the weight decay.");
}

}  // namespace nt
