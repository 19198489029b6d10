#include "nshtrainer/core/fast_paths.hpp"

#include <ATen/Parallel.h>
#include <omp.h>

#include <utility>

namespace nt {
namespace {

thread_local std::optional<bool> fast_path_setting;

}  // namespace

FastPathScope::FastPathScope(bool enabled) : previous_(std::exchange(fast_path_setting, enabled)) {}
FastPathScope::~FastPathScope() { fast_path_setting = previous_; }

bool fast_paths_on() { return fast_path_setting == true; }
bool fast_paths_off() { return fast_path_setting == false; }

// OpenMP's limit belongs to the calling thread, while at::set_num_threads rebuilds global pools.
SingleThreadScope::SingleThreadScope(bool small) {
  if (!small) return;
  previous_ = at::get_num_threads();
  omp_set_num_threads(1);
}

SingleThreadScope::~SingleThreadScope() {
  if (previous_ > 0) omp_set_num_threads(previous_);
}

}  // namespace nt
