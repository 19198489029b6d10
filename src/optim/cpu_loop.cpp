#include "optim/cpu_loop.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <vector>

namespace nt::optim {
namespace {

// Fewer elements than this do not repay waking another thread.
constexpr int64_t kElementsPerThread = 1 << 15;

// Tied weights can be two parameters over one buffer, which two threads must not write at once.
bool any_overlap(std::span<const Stretch> stretches) {
  std::vector<std::pair<uintptr_t, uintptr_t>> ranges;
  ranges.reserve(stretches.size());
  for (const Stretch& stretch : stretches) {
    const auto start = reinterpret_cast<uintptr_t>(stretch.param);
    const size_t width = stretch.is_double ? sizeof(double) : sizeof(float);
    ranges.emplace_back(start, start + stretch.size * width);
  }
  std::ranges::sort(ranges);
  const auto overlap = [](const auto& a, const auto& b) { return b.first < a.second; };
  return std::ranges::adjacent_find(ranges, overlap) != ranges.end();
}

}  // namespace

void run_loop(std::span<const Stretch> stretches, Loop loop) {
  const auto run_share = [&](int64_t begin, int64_t end) {
    for (const Stretch& stretch : stretches) {
      if (begin < stretch.size && end > 0) {
        loop(stretch, std::max<int64_t>(begin, 0), std::min(end, stretch.size));
      }
      begin -= stretch.size;
      end -= stretch.size;
    }
  };
  int64_t total = 0;
  for (const Stretch& stretch : stretches) total += stretch.size;
  if (total <= kElementsPerThread || any_overlap(stretches)) {
    run_share(0, total);
  } else {
    at::parallel_for(0, total, kElementsPerThread, run_share);
  }
}

bool has_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

}  // namespace nt::optim
