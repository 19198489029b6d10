#include "nshtrainer/data/sampling.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/randperm.h>

#include "nshtrainer/data/balancing.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

uint64_t draw_seed() { return at::empty({}, at::kLong).random_().item<int64_t>(); }

at::Tensor sample_order(int64_t samples, bool shuffle, const Pass& pass) {
  if (pass.shard.count > 1) return shard_indices(samples, shuffle, pass);
  if (!shuffle || !pass.may_shuffle) return at::arange(samples, at::kLong);
  return at::randperm(samples, at::detail::createCPUGenerator(draw_seed()), at::kLong);
}

}  // namespace

at::Tensor shard_indices(int64_t samples, bool shuffle, const Pass& pass) {
  const Shard& shard = pass.shard;
  at::Tensor places = at::arange(shard.size(samples), at::kLong)
                          .mul_(shard.count)
                          .add_(shard.index)
                          .remainder_(std::max<int64_t>(samples, 1));
  if (!shuffle || !pass.may_shuffle) return places;
  const auto generator = at::detail::createCPUGenerator(shard.seed + pass.epoch);
  return at::randperm(samples, generator, at::kLong).index_select(0, places);
}

int64_t count_batches(int64_t samples, const BatchOptions& options) {
  if (options.batch_size < 1) {
    throw UsageError(concat("batch_size must be at least 1, but is ", options.batch_size));
  }
  const bool short_batch = samples % options.batch_size != 0 && !options.drop_last;
  return samples / options.batch_size + short_batch;
}

BatchPlan::BatchPlan(int64_t samples, const BatchOptions& options, const Pass& pass)
    : batch_size_(options.batch_size),
      batches_(count_batches(pass.shard.size(samples), options)),
      base_seed_(draw_seed()),
      order_(sample_order(samples, options.shuffle, pass)) {
  if (options.sizes.empty()) return;
  if (std::ssize(options.sizes) != samples) {
    throw UsageError(
        concat("the loader has ", samples, " samples, but ", options.sizes.size(), " sizes"));
  }
  if (pass.shard.count > 1) balance_by(options.sizes, pass, options.shuffle);
}

// Every rank knows the whole order, so they need not talk.
void BatchPlan::balance_by(const std::vector<double>& sizes, const Pass& pass, bool shuffle) {
  const Shard& shard = pass.shard;
  const int64_t samples = std::ssize(sizes);
  const at::Tensor whole = shard_indices(
      samples, shuffle,
      {.epoch = pass.epoch, .may_shuffle = pass.may_shuffle, .shard = {.seed = shard.seed}});
  const auto sample_at = [&](int64_t place) {
    return whole.const_data_ptr<int64_t>()[place % samples];
  };
  const int64_t places = shard.padded ? shard.size(samples) * shard.count : samples;
  const int64_t stride = batch_size_ * shard.count;
  for (int64_t first = 0; first < batches_ * stride; first += stride) {
    std::vector<double> loads;
    for (int64_t place = first; place < std::min(first + stride, places); ++place) {
      loads.push_back(sizes[sample_at(place)]);
    }
    std::vector<int64_t> own = balance(loads, shard.count)[shard.index];
    for (int64_t& member : own) member = sample_at(first + member);
    balanced_.push_back(std::move(own));
  }
}

std::span<const int64_t> BatchPlan::operator[](int64_t batch) const {
  if (!balanced_.empty()) return balanced_[batch];
  const int64_t first = batch * batch_size_;
  return {order_.const_data_ptr<int64_t>() + first,
          static_cast<size_t>(std::min(batch_size_, order_.numel() - first))};
}

}  // namespace nt
