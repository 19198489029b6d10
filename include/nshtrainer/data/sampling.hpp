#pragma once

#include <span>
#include <vector>

#include "nshtrainer/core/loader.hpp"

namespace nt {

/// How samples are grouped into batches.
struct BatchOptions {
  int64_t batch_size = 1;
  /// Take the samples in a new random order each pass.
  bool shuffle = false;
  /// Leave out a last batch that is short.
  bool drop_last = false;
  /// Each sample's size, by which several ranks then split each batch evenly between them.
  std::vector<double> sizes;
};

/// The number of batches that `samples` make; throws a UsageError for a batch size below 1.
NT_API int64_t count_batches(int64_t samples, const BatchOptions& options);

/// The indices of a pass's share of `samples`. A shuffled order is `DistributedSampler`'s.
NT_API at::Tensor shard_indices(int64_t samples, bool shuffle, const Pass& pass);

/// The indices of each batch of one pass. It draws from torch's global generator exactly as
/// Python's `DataLoader` does, so one seed gives the same batches in both languages.
class NT_API BatchPlan {
 public:
  BatchPlan(int64_t samples, const BatchOptions& options, const Pass& pass);

  /// The number of batches, counting skipped ones.
  int64_t size() const { return batches_; }
  /// The dataset indices of a batch.
  std::span<const int64_t> operator[](int64_t batch) const;
  /// A seed for a batch's own random draws, which differs between batches and passes.
  uint64_t seed(int64_t batch) const { return base_seed_ + static_cast<uint64_t>(batch); }

 private:
  void balance_by(const std::vector<double>& sizes, const Pass& pass, bool shuffle);

  int64_t batch_size_;
  int64_t batches_;
  uint64_t base_seed_;
  at::Tensor order_;
  std::vector<std::vector<int64_t>> balanced_;
};

}  // namespace nt
