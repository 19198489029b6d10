#pragma once

#include <span>
#include <vector>

#include "nshtrainer/data/sampling.hpp"

namespace nt {

/// The given rows of each tensor, copied with one gather per tensor.
NT_API std::vector<at::Tensor> gather_rows(const std::vector<at::Tensor>& tensors,
                                           std::span<const int64_t> rows);

/// Batches of rows from tensors of equal length, as `std::vector<at::Tensor>`.
class NT_API GatherLoader : public DataLoader {
 public:
  GatherLoader(std::vector<at::Tensor> tensors, BatchOptions options);

  std::optional<int64_t> size() const override { return size_of({}); }
  std::optional<int64_t> size_of(const Shard& shard) const override;
  std::unique_ptr<BatchStream> iterate(const Pass& pass) override;

 protected:
  /// Gives a batch its type.
  virtual Batch make_batch(std::vector<at::Tensor> rows) const { return Batch(std::move(rows)); }

 private:
  class Stream;

  std::vector<at::Tensor> tensors_;
  BatchOptions options_;
};

}  // namespace nt
