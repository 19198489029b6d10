#pragma once

#include <string>
#include <vector>

#include "nshtrainer/core/state.hpp"

namespace nt::pickle {

/// A tree as the two parts of a `torch.save` file.
struct Pickled {
  /// The pickle, in the subset of protocol 2 that `torch.load` accepts in its safe mode.
  std::string program;
  /// One tensor on each storage, which the pickle names by its position here.
  std::vector<at::Tensor> storages;
};

/// Pickles a plain tree.
Pickled dump(const Value& tree);

}  // namespace nt::pickle
