#include "nshtrainer/data/balancing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

std::vector<std::vector<int64_t>> balance(std::span<const double> sizes, int64_t parts) {
  if (parts < 1) throw UsageError(concat("cannot split a batch into ", parts, " parts"));
  for (const double size : sizes) {
    if (!std::isfinite(size) || size < 0) {
      throw UsageError(concat("a sample's size must be 0 or more, but is ", size));
    }
  }
  std::vector<int64_t> largest_first(sizes.size());
  std::iota(largest_first.begin(), largest_first.end(), 0);
  std::ranges::stable_sort(largest_first, std::greater(), [&](int64_t i) { return sizes[i]; });

  using Load = std::pair<double, int64_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  std::vector<std::vector<int64_t>> members(parts);
  for (const int64_t sample : largest_first) {
    Load load = {0, std::ssize(lightest)};
    if (load.second == parts) {
      load = lightest.top();
      lightest.pop();
    }
    members[load.second].push_back(sample);
    lightest.emplace(load.first + sizes[sample], load.second);
  }
  for (auto& part : members) std::ranges::sort(part);
  return members;
}

}  // namespace nt
