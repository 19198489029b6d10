#include "checkpoint/tree.hpp"

#include <ATen/EmptyTensor.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <algorithm>

#include "nshtrainer/checkpoint/torch_file.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

bool is_dense_tensor(const Value& leaf) {
  const auto* tensor = leaf.get_if<at::Tensor>();
  return tensor != nullptr && tensor->defined() && tensor->layout() == c10::kStrided &&
         tensor->has_storage() && !tensor->is_meta() && !tensor->is_quantized() &&
         !tensor->is_nested();
}

bool is_hashable(const Value& key) {
  if (key.kind() == Value::Kind::tuple) return std::ranges::all_of(key.as_list(), is_hashable);
  return !key.is_sequence() && !key.is_dict() && key.kind() != Value::Kind::object;
}

std::string foreign_part_at(const Value& tree, size_t depth) {
  if (depth > kMaxNesting) return " is nested too deeply";
  if (tree.is_sequence()) {
    for (size_t i = 0; i < tree.as_list().size(); ++i) {
      const std::string part = foreign_part_at(tree.as_list()[i], depth + 1);
      if (!part.empty()) return concat('[', i, ']', part);
    }
  } else if (tree.is_dict()) {
    for (const auto& [key, item] : tree.as_dict()) {
      if (!is_hashable(key)) return concat(" has ", key.summary(), " as a key");
      const std::string part = foreign_part_at(item, depth + 1);
      if (!part.empty()) return concat('[', key.summary(), ']', part);
    }
  } else if (tree.kind() == Value::Kind::object && !is_dense_tensor(tree) &&
             tree.get_if<PickledObject>() == nullptr) {
    return " is neither plain data nor a dense tensor";
  }
  return "";
}

void replace_leaves(Value& tree, const std::function<Value(const Value&)>& replace) {
  if (tree.kind() == Value::Kind::object) {
    tree = replace(tree);
  } else if (tree.is_sequence()) {
    for (Value& item : tree.as_list()) replace_leaves(item, replace);
  } else if (tree.is_dict() &&
             std::ranges::all_of(tree.as_dict(), is_hashable, &Dict::Item::first)) {
    for (const auto& [key, item] : tree.as_dict()) {
      if (item.kind() >= Value::Kind::list) replace_leaves(tree.as_dict()[key], replace);
    }
  } else if (tree.is_dict()) {
    Dict dict;
    for (const auto& [key, item] : tree.as_dict()) {
      dict[map_leaves(key, replace)] = map_leaves(item, replace);
    }
    tree = std::move(dict);
  }
}

ObjectPickler& object_pickler() {
  static ObjectPickler pickler;
  return pickler;
}

}  // namespace

Value map_leaves(Value tree, const std::function<Value(const Value&)>& replace) {
  replace_leaves(tree, replace);
  return tree;
}

void set_object_pickler(ObjectPickler pickler) { object_pickler() = std::move(pickler); }

bool make_plain(Value& tree) {
  if (is_plain_state(tree)) return true;
  bool possible = object_pickler() != nullptr;
  Value plain = map_leaves(tree, [&](const Value& leaf) {
    if (!possible || is_dense_tensor(leaf)) return leaf;
    std::optional<std::string> opcodes = object_pickler()(leaf);
    possible = opcodes.has_value();
    return possible ? Value::object(PickledObject{std::move(*opcodes)}) : leaf;
  });
  if (!is_plain_state(plain)) return false;
  tree = std::move(plain);
  return true;
}

std::string find_foreign_part(const Value& tree) {
  const std::string part = foreign_part_at(tree, 0);
  return part.empty() ? part : "state" + part;
}

bool is_plain_state(const Value& state) { return find_foreign_part(state).empty(); }

at::Tensor storage_bytes(const at::Tensor& tensor) {
  return at::empty({0}, at::TensorOptions(tensor.device()).dtype(c10::kByte))
      .set_(tensor.storage());
}

at::Tensor with_plain_memory(const at::Tensor& tensor) {
  if (tensor._is_zerotensor()) return at::zeros(tensor.sizes(), tensor.options());
  const size_t needed = at::detail::computeStorageNbytes(
      tensor.sizes(), tensor.strides(), tensor.itemsize(), tensor.storage_offset());
  if (tensor.storage().nbytes() < needed) {
    throw UsageError(
        concat("cannot save a tensor of shape ", tensor.sizes(), " whose memory has been freed"));
  }
  return tensor.is_conj() || tensor.is_neg() ? tensor.detach().resolve_conj().resolve_neg()
                                             : tensor;
}

}  // namespace nt
