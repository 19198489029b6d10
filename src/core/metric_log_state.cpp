#include "core/metric_ledger.hpp"
#include "nshtrainer/config/fields.hpp"
#include "nshtrainer/core/metric_log.hpp"

namespace nt {
namespace {

MetricMap read_metrics(const Value& tree) {
  MetricMap metrics;
  for (const auto& [name, value] : tree.as_dict()) {
    metrics[name.as_string()] = MetricValue::read(value);
  }
  return metrics;
}

Value name_among(const StatefulMetrics& metrics, const std::shared_ptr<StatefulMetric>& metric) {
  for (const auto& [name, candidate] : metrics) {
    if (metric && candidate->identity() == metric->identity()) return name;
  }
  return {};
}

}  // namespace

Dict dump_metrics(const MetricMap& metrics) {
  Dict dict;
  for (const auto& [name, value] : metrics) dict[name] = value.dump();
  return dict;
}

Value MetricLog::Series::dump(const SeriesKey& key, const StatefulMetrics& metrics) const {
  Dict saved = {{"name", std::get<0>(key)},
                {"hook", std::get<1>(key)},
                {"on_step", on_step},
                {"on_epoch", on_epoch},
                {"prog_bar", prog_bar},
                {"logger", logger},
                {"reduction", to_value(reduction)},
                {"total", total ? total->dump() : Value()},
                {"weight", weight},
                {"metric", name_among(metrics, metric)}};
  if (rank_zero_only) saved["rank_zero_only"] = true;
  if (!loaders.empty()) {
    saved.update({{"loader", std::get<2>(key)}, {"loaders", List(loaders.begin(), loaders.end())}});
  }
  return saved;
}

std::pair<SeriesKey, MetricLog::Series> MetricLog::Series::read(const Value& saved,
                                                                const StatefulMetrics& metrics) {
  Series series{.on_step = saved.at("on_step").as_bool(),
                .on_epoch = saved.at("on_epoch").as_bool(),
                .prog_bar = saved.at("prog_bar").as_bool(),
                .logger = saved.at("logger").as_bool(),
                .rank_zero_only = saved.find("rank_zero_only") != nullptr,
                .reduction = from_value<Reduction>(saved.at("reduction")),
                .weight = saved.at("weight").as_double()};
  if (const Value& total = saved.at("total"); !total.is_null()) {
    series.total = MetricValue::read(total);
  }
  if (const Value& owner = saved.at("metric"); owner.is_string()) {
    if (metrics.contains(owner.as_string())) series.metric = metrics.at(owner.as_string());
  }
  SeriesKey key(saved.at("name").as_string(), saved.at("hook").as_string(), -1);
  if (const Value* loaders = saved.find("loaders")) {
    for (const Value& loader : loaders->as_list()) series.loaders.insert(loader.as_int());
    std::get<2>(key) = saved.at("loader").as_int();
  }
  return {key, std::move(series).named(key)};
}

Value MetricLog::state_dict(const StatefulMetrics& metrics) const {
  List all_series;
  for (const auto& [key, series] : training_->series) {
    all_series.push_back(series.dump(key, metrics));
  }
  Dict gathered;
  for (const auto& [name, metric] : metrics) gathered[name] = metric->state_dict();
  return Dict{{"series", std::move(all_series)},
              {"stateful", std::move(gathered)},
              {"unsent_step", dump_metrics(training_->unsent_step)},
              {"unsent_epoch", dump_metrics(training_->unsent_epoch)},
              {"callback", dump_metrics(callback_)},
              {"logged", dump_metrics(logged_)},
              {"progress_bar", dump_metrics(progress_bar_)}};
}

void MetricLog::load_state_dict(const Value& state, const StatefulMetrics& metrics) {
  drop_epochs();
  for (const Value& saved : state.at("series").as_list()) {
    training_->series.insert(Series::read(saved, metrics));
  }
  for (const auto& [name, metric] : metrics) {
    if (const Value* gathered = state.at("stateful").find(name)) metric->load_state_dict(*gathered);
  }
  training_->unsent_step = read_metrics(state.at("unsent_step"));
  training_->unsent_epoch = read_metrics(state.at("unsent_epoch"));
  callback_ = read_metrics(state.at("callback"));
  logged_ = read_metrics(state.at("logged"));
  progress_bar_ = read_metrics(state.at("progress_bar"));
}

}  // namespace nt
