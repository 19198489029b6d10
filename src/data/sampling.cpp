#include "nshtrainer/data/sampling.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randperm.h>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

uint64_t draw_seed() { return at::empty({}, at::kLong).random_().item<int64_t>(); }

}  // namespace

int64_t count_batches(int64_t samples, const BatchOptions& options) {
  if (options.batch_size < 1) {
    throw UsageError(concat("batch_size must be at least 1, but is ", options.batch_size));
  }
  const bool short_batch = samples % options.batch_size != 0 && !options.drop_last;
  return samples / options.batch_size + short_batch;
}

BatchPlan::BatchPlan(int64_t samples, const BatchOptions& options, const Pass& pass)
    : batch_size_(options.batch_size),
      batches_(count_batches(samples, options)),
      base_seed_(draw_seed()),
      order_(options.shuffle && pass.may_shuffle
                 ? at::randperm(samples, at::detail::createCPUGenerator(draw_seed()), at::kLong)
                 : at::arange(samples, at::kLong)) {}

std::span<const int64_t> BatchPlan::operator[](int64_t batch) const {
  const int64_t first = batch * batch_size_;
  return {order_.const_data_ptr<int64_t>() + first,
          static_cast<size_t>(std::min(batch_size_, order_.numel() - first))};
}

}  // namespace nt
