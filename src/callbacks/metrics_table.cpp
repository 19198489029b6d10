#include "nshtrainer/callbacks/metrics_table.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

std::string format_epochs(const Dict& rows) {
  std::set<std::string> names;
  for (const auto& [epoch, row] : rows) {
    for (const auto& item : row.as_dict()) names.insert(item.first.as_string());
  }
  std::vector<std::vector<std::string>> cells = {{"Epoch"}};
  for (const std::string& name : names) cells[0].push_back(printable(name));
  for (const auto& [epoch, row] : rows) {
    auto& line = cells.emplace_back(1, epoch.summary());
    for (const std::string& name : names) {
      const Value* value = row.find(name);
      line.push_back(value != nullptr ? format_number(value->as_double(), ".5g") : "-");
    }
  }
  return format_table(cells);
}

}  // namespace

bool PrintTableMetricsCallback::shows(const std::string& name) const {
  return !patterns_ || std::ranges::any_of(*patterns_, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0;
  });
}

void PrintTableMetricsCallback::on_train_epoch_end(Run& run) {
  Dict row;
  for (const auto& [name, value] : run.metrics().callback_metrics()) {
    if (shows(name)) row[name] = value.value();
  }
  rows_[run.current_epoch()] = std::move(row);
  if (rows_.size() > kMostRows) rows_.erase(Value(rows_.begin()->first));
  print_line(format_epochs(rows_));
}

std::shared_ptr<Callback> PrintTableMetricsCallbackConfig::create(const RunSettings&) const {
  return enabled ? std::make_shared<PrintTableMetricsCallback>(metric_patterns) : nullptr;
}

void PrintTableMetricsCallbackConfig::describe(Fields<PrintTableMetricsCallbackConfig>& f) {
  using T = PrintTableMetricsCallbackConfig;
  f.tag("print_table_metrics");
  f.doc("Prints a table of the metrics after each training epoch.");
  f.add("enabled", &T::enabled, "Whether it is printed.");
  f.add("metric_patterns", &T::metric_patterns,
        "Patterns such as `val/*`; by default all metrics.");
}

}  // namespace nt
