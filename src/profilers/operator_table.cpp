#include "profilers/operator_table.hpp"

#include <algorithm>
#include <map>

#include "profilers/format.hpp"

namespace nt {
namespace {

using torch::autograd::profiler::KinetoEvent;

// In the order of `operator_sort_keys`, with times in seconds.
enum Column : size_t { kCpu, kOwnCpu, kDevice, kCalls };
using OperatorRow = std::pair<std::string, std::array<double, 4>>;

std::string operator_label(const KinetoEvent& event, bool by_shapes) {
  std::string label = printable(clip_to_width(event.name(), 80));
  for (const auto& shape : event.shapes()) {
    if (by_shapes && !shape.empty()) label += concat(' ', c10::IntArrayRef(shape));
  }
  return label;
}

std::vector<OperatorRow> sum_operators(const std::vector<KinetoEvent>& events, bool by_shapes) {
  std::vector<const KinetoEvent*> ordered;
  for (const KinetoEvent& event : events) {
    if (event.endNs() > event.startNs()) ordered.push_back(&event);
  }
  std::ranges::sort(ordered, {}, [](const KinetoEvent* event) {
    return std::tuple(event->startNs(), ~event->endNs());
  });
  std::map<std::string, OperatorRow::second_type> sums;
  // For each thread, the end and the own time of each operator that is running.
  std::map<uint64_t, std::vector<std::pair<uint64_t, double*>>> callers;
  for (const KinetoEvent* event : ordered) {
    auto& sum = sums[operator_label(*event, by_shapes)];
    const double seconds = static_cast<double>(event->durationNs()) / 1e9;
    ++sum[kCalls];
    if (event->deviceType() != c10::kCPU) {
      sum[kDevice] += seconds;
      continue;
    }
    auto& stack = callers[event->startThreadId()];
    while (!stack.empty() && stack.back().first < event->endNs()) stack.pop_back();
    if (!stack.empty()) *stack.back().second -= seconds;
    stack.emplace_back(event->endNs(), &sum[kOwnCpu]);
    sum[kCpu] += seconds;
    sum[kOwnCpu] += seconds;
  }
  return {sums.begin(), sums.end()};
}

}  // namespace

const std::vector<std::string>& operator_sort_keys() {
  static const std::vector<std::string> keys = {"cpu_time_total", "self_cpu_time_total",
                                                "self_device_time_total", "count"};
  return keys;
}

std::string operator_table(const std::vector<KinetoEvent>& events, bool by_shapes,
                           const std::string& sort_key, int64_t row_limit) {
  std::vector<OperatorRow> sums = sum_operators(events, by_shapes);
  const size_t key =
      std::ranges::find(operator_sort_keys(), sort_key) - operator_sort_keys().begin();
  std::ranges::stable_sort(sums, std::greater(),
                           [&](const auto& row) { return row.second.at(key); });
  const bool used_device =
      std::ranges::any_of(sums, [](const auto& row) { return row.second[kDevice] > 0; });
  if (row_limit >= 0 && row_limit < std::ssize(sums)) sums.resize(row_limit);

  std::vector<std::vector<std::string>> rows = {{"Operator", "Calls", "CPU", "Own CPU", "Device"}};
  for (const auto& [label, sum] : sums) {
    rows.push_back({label, format_number(sum[kCalls], ".0f"), format_span(Duration(sum[kCpu])),
                    format_span(Duration(sum[kOwnCpu])), format_span(Duration(sum[kDevice]))});
  }
  if (!used_device) {
    for (auto& row : rows) row.pop_back();
  }
  return format_table(rows);
}

}  // namespace nt
