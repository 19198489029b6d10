#include "nshtrainer/data/gather_loader.hpp"

#include <ATen/ops/empty.h>

#include <algorithm>

#include "nshtrainer/core/fast_paths.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

std::vector<at::Tensor> gather_rows(const std::vector<at::Tensor>& tensors,
                                    std::span<const int64_t> rows) {
  constexpr int64_t kElementsWorthThreads = 1 << 18;
  const at::Tensor index = at::empty({std::ssize(rows)}, at::kLong);
  std::ranges::copy(rows, index.mutable_data_ptr<int64_t>());
  std::vector<at::Tensor> gathered;
  gathered.reserve(tensors.size());
  for (const at::Tensor& tensor : tensors) {
    const int64_t row_size = tensor.numel() / std::max<int64_t>(tensor.size(0), 1);
    const SingleThreadScope threads(row_size * index.numel() < kElementsWorthThreads);
    gathered.push_back(tensor.index_select(0, Placement{tensor.device()}(index)));
  }
  return gathered;
}

class GatherLoader::Stream final : public BatchStream {
 public:
  Stream(const GatherLoader& loader, const Pass& pass)
      : loader_(loader),
        plan_(loader.tensors_[0].size(0), loader.options_, pass),
        next_(pass.skip) {}

  std::optional<Batch> next() override {
    if (next_ >= plan_.size()) return std::nullopt;
    return loader_.make_batch(gather_rows(loader_.tensors_, plan_[next_++]));
  }

  std::vector<int64_t> indices() const override {
    const auto rows = plan_[next_ - 1];
    return {rows.begin(), rows.end()};
  }

 private:
  const GatherLoader& loader_;
  BatchPlan plan_;
  int64_t next_;
};

GatherLoader::GatherLoader(std::vector<at::Tensor> tensors, BatchOptions options)
    : tensors_(std::move(tensors)), options_(std::move(options)) {
  if (tensors_.empty()) throw UsageError("a loader needs at least one tensor");
  for (const at::Tensor& tensor : tensors_) {
    if (tensor.dim() == 0 || tensor.size(0) != tensors_[0].size(0)) {
      throw UsageError(concat("a loader's tensors need one row per sample, but have shapes ",
                              tensors_[0].sizes(), " and ", tensor.sizes()));
    }
  }
}

std::optional<int64_t> GatherLoader::size_of(const Shard& shard) const {
  return count_batches(shard.size(tensors_[0].size(0)), options_);
}

std::unique_ptr<BatchStream> GatherLoader::iterate(const Pass& pass) {
  return std::make_unique<Stream>(*this, pass);
}

}  // namespace nt
