#pragma once

#include <unordered_map>
#include <unordered_set>

#include "nshtrainer/core/model.hpp"

namespace nt {

/// Tells a tensor from all others, whatever becomes of its memory.
using TensorId = const c10::TensorImpl*;

/// The identity of a tensor.
inline TensorId id_of(const at::Tensor& tensor) { return tensor.unsafeGetTensorImpl(); }

/// The identities of tensors.
inline std::unordered_set<TensorId> ids_of(const std::vector<at::Tensor>& tensors) {
  std::unordered_set<TensorId> ids;
  for (const at::Tensor& tensor : tensors) ids.insert(id_of(tensor));
  return ids;
}

/// The name of each of a model's parameters.
inline std::unordered_map<TensorId, std::string> parameter_names(const Model& model) {
  std::unordered_map<TensorId, std::string> names;
  for (auto& [name, parameter] : model.parameter_list()) names[id_of(parameter)] = std::move(name);
  return names;
}

}  // namespace nt
