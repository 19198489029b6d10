#pragma once

#include <map>
#include <set>
#include <tuple>

#include "nshtrainer/core/metric_log.hpp"

namespace nt {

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
  Reduction reduction = Reduction::mean;
  std::optional<MetricValue> total;
  double weight = 0;
  std::shared_ptr<StatefulMetric> metric;
  std::optional<MetricValue> result;
  /// The loaders whose batches logged it; empty if only epoch hooks did.
  std::set<int64_t> loaders;

  /// The series with its step and epoch names derived from the name given to `log`.
  Series named(std::string_view logged_as, std::string_view suffix) &&;
};

/// The series of one stage's current epoch.
struct MetricLog::Ledger {
  /// The logged name, the hook, and the loader or -1.
  using Key = std::tuple<std::string, std::string, int64_t>;

  std::map<Key, Series, std::less<>> series;
  MetricMap unsent_step;
  MetricMap unsent_epoch;
  bool closed = false;
};

}  // namespace nt
