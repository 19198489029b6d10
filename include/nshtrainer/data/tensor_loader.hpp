#pragma once

#include "nshtrainer/data/example.hpp"
#include "nshtrainer/data/gather_loader.hpp"

namespace nt {

/// Batches of `nt::Example` from a tensor of inputs and a tensor of targets.
class TensorLoader : public GatherLoader {
 public:
  TensorLoader(at::Tensor data, at::Tensor target, const BatchOptions& options)
      : GatherLoader({std::move(data), std::move(target)}, options) {}

 protected:
  Batch make_batch(std::vector<at::Tensor> rows) const override {
    return Batch(Example(std::move(rows[0]), std::move(rows[1])));
  }
};

}  // namespace nt
