#pragma once

#include <ATen/ops/stack.h>

#include <memory>
#include <vector>

#include "nshtrainer/data/example.hpp"
#include "nshtrainer/data/indexed_loader.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

/// Joins samples into a batch: tensors and examples are stacked, and others stay a vector.
struct Stack {
  at::Tensor operator()(const std::vector<at::Tensor>& samples) const { return at::stack(samples); }

  Example operator()(const std::vector<Example>& samples) const {
    std::vector<at::Tensor> data;
    std::vector<at::Tensor> targets;
    for (const Example& sample : samples) {
      data.push_back(sample.data);
      targets.push_back(sample.target);
    }
    return {at::stack(data), at::stack(targets)};
  }

  template <class Sample>
  std::vector<Sample> operator()(std::vector<Sample> samples) const {
    return samples;
  }
};

/// Batches from any dataset that has `size()` and one of `get(index, at::Generator&)`, `get(index)`
/// and `[index]`. Random transforms are reproducible if they draw from that generator.
class DatasetLoader : public IndexedLoader {
 public:
  template <class Dataset, class Collate = Stack>
  DatasetLoader(Dataset dataset, const LoaderOptions& options, Collate collate = {})
      : DatasetLoader(std::make_shared<Dataset>(std::move(dataset)), options, std::move(collate)) {}

  /// Shares the dataset instead of taking it.
  template <class Dataset, class Collate = Stack>
  DatasetLoader(const std::shared_ptr<Dataset>& dataset, const LoaderOptions& options,
                Collate collate = {})
      : IndexedLoader(
            length_of(dataset->size()),
            [dataset, collate = std::move(collate)](std::span<const int64_t> indices,
                                                    at::Generator& random) {
              std::vector<decltype(read(*dataset, 0, random))> samples;
              samples.reserve(indices.size());
              for (const int64_t index : indices) samples.push_back(read(*dataset, index, random));
              return Batch(collate(std::move(samples)));
            },
            options) {}

 private:
  static int64_t length_of(std::optional<size_t> size) {
    if (!size) throw UsageError("this dataset has no size; read it with a StreamLoader");
    return static_cast<int64_t>(*size);
  }

  template <class Dataset>
  static auto read(Dataset& dataset, int64_t index, at::Generator& random) {
    if constexpr (requires { dataset.get(index, random); }) {
      return dataset.get(index, random);
    } else if constexpr (requires { dataset.get(index); }) {
      return dataset.get(index);
    } else {
      return dataset[index];
    }
  }
};

}  // namespace nt
