// How the values that the ranks have logged become one. They are matched by name, never by order.

#include <ATen/ops/scalar_tensor.h>

#include "core/metric_ledger.hpp"
#include "nshtrainer/config/fields.hpp"
#include "nshtrainer/core/collectives.hpp"

namespace nt {
namespace {

// The per-step values that ask for it, each reduced over the ranks that logged it.
MetricMap merge_step_values(const List& reports) {
  struct Merged {
    MetricValue total;
    Reduction reduction;
    double count = 1;
  };
  std::map<std::string, Merged> merged;
  for (const Value& report : reports) {
    for (const auto& [name, entry] : report.at("steps").as_dict()) {
      const Merged part{MetricValue::read(entry.at("value")),
                        from_value<Reduction>(entry.at("reduction"))};
      const auto [found, is_first] = merged.emplace(name.as_string(), part);
      if (is_first) continue;
      found->second.total = found->second.total.combined(part.total, part.reduction);
      ++found->second.count;
    }
  }
  MetricMap values;
  for (const auto& [name, all] : merged) {
    values[name] = all.total.divided(all.reduction == Reduction::mean ? all.count : 1);
  }
  return values;
}

}  // namespace

void MetricLog::Series::absorb(const Series& other) {
  if (other.total) total = total ? total->combined(*other.total, reduction) : *other.total;
  weight += other.weight;
  loaders.insert(other.loaders.begin(), other.loaders.end());
}

void MetricLog::connect(Collectives* peers, std::function<StatefulMetrics()> model_metrics) {
  peers_ = peers;
  model_metrics_ = std::move(model_metrics);
}

void MetricLog::record_step(Series& series, const MetricValue& value) {
  if (peers_ == nullptr || !series.sync_dist || series.rank_zero_only) {
    publish_step(series, value);
  } else if (ledger_ == evaluation_.get()) {
    const at::Tensor own = at::scalar_tensor(value.value(), at::kDouble);
    publish_step(series, value.replaced(peers_->reduce(own, series.reduction).item<double>()));
  } else {
    // Reducing it now would put a round trip in every batch, so that waits until it is used.
    series.latest = value;
    syncs_steps_ = true;
    publish_step(series, value);
  }
}

List MetricLog::report_totals() const {
  const StatefulMetrics metrics = model_metrics_();
  List totals;
  for (const auto& [key, series] : ledger_->series) {
    const bool wanted = ledger_->closed ? series.unshared && series.sync_dist : series.on_epoch;
    if (!wanted || (series.rank_zero_only && peers_->ranks().global != 0)) continue;
    if (series.metric && (ledger_->closed || series.rank_zero_only)) continue;
    totals.push_back(series.dump(key, metrics));
  }
  return totals;
}

// Every rank adds in rank order, so all get the same bits.
std::vector<MetricLog::Series*> MetricLog::merge_totals(const List& reports) {
  const StatefulMetrics metrics = model_metrics_();
  std::map<SeriesKey, Series> merged;
  for (const Value& report : reports) {
    for (const Value& saved : report.at("totals").as_list()) {
      auto [key, part] = Series::read(saved, metrics);
      const auto [found, is_first] = merged.emplace(std::move(key), part);
      if (!is_first) found->second.absorb(part);
    }
  }
  std::vector<Series*> changed;
  for (auto& [key, total] : merged) {
    Series& own = ledger_->series[key];
    if (own.metric) total.metric = own.metric;
    total.latest = own.latest;
    own = std::move(total);
    changed.push_back(&own);
  }
  return changed;
}

void MetricLog::gather_epoch() {
  merge_totals(peers_->all_gather_object(Dict{{"totals", report_totals()}}));
}

void MetricLog::synchronize() {
  if (peers_ == nullptr) return;
  Dict steps;
  for (const auto& [key, series] : ledger_->series) {
    if (!series.latest) continue;
    steps[series.step_name] =
        Dict{{"value", series.latest->dump()}, {"reduction", to_value(series.reduction)}};
  }
  const List reports = peers_->all_gather_object(
      Dict{{"steps", std::move(steps)},
           {"totals", ledger_->closed ? report_totals() : List()},
           {"callback", peers_->ranks().global == 0 ? dump_metrics(callback_) : Dict()}});

  for (const auto& [name, value] : reports[0].at("callback").as_dict()) {
    if (peers_->ranks().global != 0) callback_[name.as_string()] = MetricValue::read(value);
  }
  const MetricMap merged = merge_step_values(reports);
  for (auto& [key, series] : ledger_->series) {
    if (!std::exchange(series.latest, std::nullopt)) continue;
    const MetricValue& value = merged.at(series.step_name);
    for (MetricMap* values : {&ledger_->unsent_step, &logged_, &progress_bar_, &callback_}) {
      if (const auto found = values->find(series.step_name); found != values->end()) {
        found->second = value;
      }
    }
    if (!series.result) callback_[series.name] = value;
  }
  for (Series* series : merge_totals(reports)) publish_epoch(*series);
}

}  // namespace nt
