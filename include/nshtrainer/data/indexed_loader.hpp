#pragma once

#include <ATen/core/Generator.h>

#include <functional>

#include "nshtrainer/data/sampling.hpp"

namespace nt {

/// How a dataset is batched and read ahead.
struct LoaderOptions {
  int64_t batch_size = 1;
  /// Take the samples in a new random order each pass.
  bool shuffle = false;
  /// Leave out a last batch that is short.
  bool drop_last = false;
  /// Threads that build batches ahead of the loop; with 0, the loop builds them itself.
  int64_t workers = 0;
  /// Batches that each worker may have ready.
  int64_t prefetch = 2;
  /// Each sample's size, by which several ranks then split each batch evenly between them.
  std::vector<double> sizes;
};

/// Batches built by a function from dataset indices, in an order that workers do not affect.
class NT_API IndexedLoader : public DataLoader {
 public:
  /// Builds one batch, drawing any random numbers from the generator, which is the batch's own.
  using BuildBatch = std::function<Batch(std::span<const int64_t>, at::Generator&)>;

  /// With workers, `build` is called from several threads at once.
  IndexedLoader(int64_t samples, BuildBatch build, LoaderOptions options);

  std::optional<int64_t> size() const override { return size_of({}); }
  std::optional<int64_t> size_of(const Shard& shard) const override;
  std::unique_ptr<BatchStream> iterate(const Pass& pass) override;

 private:
  class Stream;

  int64_t samples_;
  BuildBatch build_;
  LoaderOptions options_;
};

}  // namespace nt
