#pragma once

#include <functional>
#include <string>

#include "nshtrainer/core/state.hpp"

namespace nt {

/// The leaf that stands for an object which has been pickled already.
struct PickledObject {
  std::string opcodes;
};

/// The tree with each object leaf replaced.
Value map_leaves(Value tree, const std::function<Value(const Value&)>& replace);

/// Pickles the tree's objects other than tensors; returns false, and changes nothing, if it cannot.
bool make_plain(Value& tree);

/// What keeps the tree from being plain, with its place, or empty text.
std::string find_foreign_part(const Value& tree);

/// All the memory that a tensor is a view of, as a flat tensor of bytes on the same device.
at::Tensor storage_bytes(const at::Tensor& tensor);

/// The tensor with any lazy zeros, conjugation or negation written out in its memory. Throws a
/// UsageError if that has been freed.
at::Tensor with_plain_memory(const at::Tensor& tensor);

}  // namespace nt
