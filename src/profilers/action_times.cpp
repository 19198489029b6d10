#include "nshtrainer/profilers/action_times.hpp"

#include <algorithm>
#include <cmath>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"
#include "profilers/format.hpp"

namespace nt {

void ActionTimes::charge_own_time(Clock::time_point now) {
  if (!running_.empty()) nodes_[running_.back().node].times.own += now - last_event_;
  last_event_ = now;
}

void ActionTimes::start(std::string_view action, Clock::time_point now) {
  if (nodes_.size() == 1) first_event_ = now;
  charge_own_time(now);
  Node& parent = nodes_[running_.empty() ? 0 : running_.back().node];
  if (const auto known = parent.children.find(action); known != parent.children.end()) {
    running_.push_back({known->second, now});
    return;
  }
  running_.push_back({nodes_.size(), now});
  parent.children.emplace(action, nodes_.size());
  nodes_.push_back({std::string(action), parent.depth + 1});
}

void ActionTimes::stop(std::string_view action, Clock::time_point now) {
  const auto latest = std::ranges::find_if(
      running_.rbegin(), running_.rend(),
      [&](const Running& running) { return nodes_[running.node].name == action; });
  if (latest == running_.rend()) {
    throw UsageError(concat("cannot stop the action ", in_quotes(action), "; it is not running"));
  }
  charge_own_time(now);
  Times& times = nodes_[latest->node].times;
  ++times.calls;
  times.total += now - latest->started;
  times.longest = std::max<Duration>(times.longest, now - latest->started);
  running_.erase(std::next(latest).base());
}

std::string ActionTimes::table(bool extended, Clock::time_point now) const {
  std::map<std::string, Times> by_name;
  for (const Node& node : nodes_) {
    if (node.times.calls == 0) continue;
    Times& sum = by_name[node.name];
    sum.calls += node.times.calls;
    sum.total += node.times.total;
    sum.own += node.times.own;
  }
  if (by_name.empty()) return "Nothing was measured.";
  const Duration whole = now - first_event_;
  std::vector<std::pair<std::string, Times>> sorted(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& a) { return a.second.total; });

  std::vector<std::vector<std::string>> rows = {
      {"Action", "Total", "Mean", "Calls", "Share", "Own", "Own share"}};
  for (const auto& [name, times] : sorted) {
    rows.push_back({printable(name), format_span(times.total),
                    format_span(times.total / times.calls), concat(times.calls),
                    format_share(times.total, whole), format_span(times.own),
                    format_share(times.own, whole)});
  }
  if (!extended) {
    for (auto& row : rows) row.resize(3);
  }
  return concat(format_table(rows), '\n', format_span(whole), " in all");
}

std::vector<size_t> ActionTimes::depth_first() const {
  std::vector<size_t> order;
  for (std::vector<size_t> pending = {0}; !pending.empty();) {
    const size_t index = pending.back();
    pending.pop_back();
    if (nodes_[index].times.calls > 0) order.push_back(index);
    const auto siblings = std::ssize(pending);
    for (const auto& child : nodes_[index].children) pending.push_back(child.second);
    std::ranges::stable_sort(pending.begin() + siblings, pending.end(), {},
                             [&](size_t child) { return nodes_[child].times.total; });
  }
  return order;
}

std::string ActionTimes::tree(double restriction, Clock::time_point now) const {
  const std::vector<size_t> order = depth_first();
  if (order.empty()) return "Nothing was measured.";
  const auto all = static_cast<double>(order.size());
  std::vector<size_t> shown = order;
  std::ranges::stable_sort(shown, std::greater(), [&](size_t i) { return nodes_[i].times.total; });
  shown.resize(std::lround(restriction <= 1 ? restriction * all : std::min(restriction, all)));
  std::ranges::sort(shown);

  const Duration whole = now - first_event_;
  std::vector<std::vector<std::string>> rows = {
      {"Action", "Total", "Mean", "Longest", "Calls", "Share", "Own"}};
  for (const size_t index : order) {
    if (!std::ranges::binary_search(shown, index)) continue;
    const Node& node = nodes_[index];
    const Times& times = node.times;
    rows.push_back({std::string(2 * (node.depth - 1), ' ') + printable(node.name),
                    format_span(times.total), format_span(times.total / times.calls),
                    format_span(times.longest), concat(times.calls),
                    format_share(times.total, whole), format_span(times.own)});
  }
  return concat(format_table(rows), '\n', format_span(whole), " in all");
}

}  // namespace nt
