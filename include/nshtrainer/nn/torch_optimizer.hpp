#pragma once

#include <memory>

#include "nshtrainer/core/optimizer.hpp"

namespace torch::optim {
class Optimizer;
}

namespace nt {

/// Adapts a `torch::optim` optimizer, LBFGS included. Of its options, only `lr` is exposed.
NT_API std::shared_ptr<Optimizer> from_torch_optimizer(
    std::shared_ptr<torch::optim::Optimizer> optimizer);

}  // namespace nt
