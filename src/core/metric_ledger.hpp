#pragma once

#include <map>
#include <set>
#include <tuple>

#include "nshtrainer/core/metric_log.hpp"

namespace nt {

/// The logged name, the hook, and the loader or -1.
using SeriesKey = std::tuple<std::string, std::string, int64_t>;

/// The values as a tree.
Dict dump_metrics(const MetricMap& metrics);

/// One name, as logged from one hook for one loader, over one epoch.
struct MetricLog::Series {
  /// The name, with the loader's suffix.
  std::string name;
  /// These differ from `name` when it is logged both per step and per epoch.
  std::string step_name;
  std::string epoch_name;
  bool on_step = false;
  bool on_epoch = false;
  bool prog_bar = false;
  bool logger = true;
  bool sync_dist = false;
  bool rank_zero_only = false;
  Reduction reduction = Reduction::mean;
  std::optional<MetricValue> total;
  double weight = 0;
  std::shared_ptr<StatefulMetric> metric;
  std::optional<MetricValue> result;
  /// The loaders whose batches logged it; empty if only epoch hooks did.
  std::set<int64_t> loaders;
  /// The last per-step value, if it has yet to be reduced over the ranks.
  std::optional<MetricValue> latest;
  /// Whether the total has parts that the other ranks have not seen.
  bool unshared = false;

  /// The series with its names derived from its key.
  Series named(const SeriesKey& key) &&;
  /// Adds what another rank has logged.
  void absorb(const Series& other);
  /// The series as a tree, which names its metric if that is one of `metrics`.
  Value dump(const SeriesKey& key, const StatefulMetrics& metrics) const;
  /// Restores what `dump` gave.
  static std::pair<SeriesKey, Series> read(const Value& saved, const StatefulMetrics& metrics);
};

/// The series of one stage's current epoch.
struct MetricLog::Ledger {
  std::map<SeriesKey, Series, std::less<>> series;
  MetricMap unsent_step;
  MetricMap unsent_epoch;
  /// The stateful metrics that hold what every rank gathered.
  std::set<const void*> combined;
  bool closed = false;

  /// Starts afresh, and resets each stateful metric once.
  void reset();
};

}  // namespace nt
