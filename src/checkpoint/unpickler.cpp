#include "checkpoint/unpickler.hpp"

#include <ATen/ops/empty.h>
#include <c10/util/safe_numerics.h>

#include <algorithm>
#include <optional>

#include "checkpoint/dtypes.hpp"
#include "checkpoint/escaped_text.hpp"
#include "checkpoint/graph.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/core/state.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::pickle {
namespace {

// A tree repeats what a pickle shares, so a few bytes could unfold into any amount of memory.
constexpr size_t kFreeTreeBytes = size_t{32} << 20U;
constexpr size_t kTreeBytesPerPickleByte = 64;
// Strides of zero let a tiny storage pose as any number of elements.
constexpr uint64_t kMostRepeatedElements = uint64_t{1} << 32U;
constexpr size_t kLongestName = 200;

const Node& expect(const Node& node, Node::Kind kind) {
  if (node.kind != kind) throw Error("its pickle has an object of the wrong type");
  return node;  // NOLINT(bugprone-return-const-ref-from-parameter): the graph owns it.
}

const Node& item_of(const Node& tuple, size_t index) {
  if (index >= expect(tuple, Node::Kind::tuple).items.size()) {
    throw Error("its pickle has a call with too few arguments");
  }
  return *tuple.items[index];
}

int64_t count_in(const Node& node) {
  if (expect(node, Node::Kind::integer).integer < 0) throw Error("it claims a negative size");
  return node.integer;
}

std::string name_of(const Node& node) {
  const Node& named = node.kind == Node::Kind::call ? *node.callee : node;
  std::string name = printable(named.text.substr(0, kLongestName));
  if (named.kind == Node::Kind::opaque) return name;
  if (named.kind != Node::Kind::global) return "object";
  return printable(named.module.substr(0, kLongestName)) + '.' + name;
}

std::optional<c10::ScalarType> type_of_storage(const Node& storage_class) {
  for (const auto& [type, name] : kStorageClasses) {
    if (storage_class.text == name) return type;
  }
  return std::nullopt;
}

std::optional<c10::ScalarType> type_named(const Node& dtype) {
  const auto& types = c10::getStringToDtypeMap();
  const auto entry = types.find(std::string(dtype.text.substr(0, kLongestName)));
  if (entry == types.end() || c10::isQIntType(entry->second)) return std::nullopt;
  return entry->second;
}

bool view_fits(uint64_t capacity, int64_t offset, c10::IntArrayRef sizes,
               c10::IntArrayRef strides) {
  uint64_t elements = 0;
  if (sizes.size() != strides.size() || c10::safe_multiplies_u64(sizes, &elements)) return false;
  if (elements == 0) return true;
  auto last = static_cast<uint64_t>(offset);
  for (size_t i = 0; i < sizes.size(); ++i) {
    uint64_t span = 0;
    if (__builtin_mul_overflow(sizes[i] - 1, strides[i], &span)) return false;
    if (__builtin_add_overflow(last, span, &last)) return false;
  }
  return last < capacity && elements <= std::max(capacity, kMostRepeatedElements);
}

class Unpickler {
 public:
  Unpickler(Archive& archive, size_t pickle_size)
      : archive_(archive), budget_(kFreeTreeBytes + kTreeBytesPerPickleByte * pickle_size) {}

  LoadedState run(const Node& root) && {
    loaded_.state = build(root, 0);
    return std::move(loaded_);
  }

 private:
  using Kind = Node::Kind;

  void spend(size_t bytes) {
    if (bytes > budget_) throw Error("it repeats its own parts until they would fill the memory");
    budget_ -= bytes;
  }

  Value build(const Node& node, size_t depth) {
    if (depth > kMaxNesting) {
      throw Error(concat("it contains itself, or is nested deeper than ", kMaxNesting));
    }
    spend(sizeof(Value) + node.text.size());
    switch (node.kind) {
      case Kind::none: return {};
      case Kind::boolean: return node.integer != 0;
      case Kind::integer: return node.integer;
      case Kind::real: return node.real;
      case Kind::text: return restore_stray_bytes(node.text);
      case Kind::list: return build_items(node, depth);
      case Kind::tuple: return Tuple{build_items(node, depth)};
      case Kind::dict: return build_mapping(node, depth);
      case Kind::call: return build_call(node, depth);
      default: return skip(node);
    }
  }

  Value build_under(const Value& key, const Node& node, size_t depth) {
    place_.push_back(&key);
    Value item = build(node, depth + 1);
    place_.pop_back();
    return item;
  }

  List build_items(const Node& node, size_t depth) {
    List items;
    for (const Node* item : node.items) items.push_back(build_under(items.size(), *item, depth));
    return items;
  }

  Dict build_mapping(const Node& node, size_t depth) {
    if (node.items.size() % 2 != 0) throw Error("its pickle has a key without a value");
    Dict dict;
    for (size_t i = 0; i < node.items.size(); i += 2) {
      const size_t skipped_before = loaded_.skipped.size();
      const Value key = build(*node.items[i], depth + 1);
      if (loaded_.skipped.size() > skipped_before) continue;
      dict[key] = build_under(key, *node.items[i + 1], depth);
    }
    return dict;
  }

  // The allow-list.
  Value build_call(const Node& call, size_t depth) {
    const std::string name = name_of(call);
    const Node& arguments = *call.arguments;
    if (name == "torch._utils._rebuild_tensor_v2") return build_tensor(call, false);
    if (name == "torch._utils._rebuild_tensor_v3") return build_tensor(call, true);
    if (name == "collections.OrderedDict" && arguments.items.empty()) {
      return build_mapping(call, depth);
    }
    loaded_.simplified = true;
    if (name == "collections.defaultdict" || name.ends_with(".AttributeDict")) {
      return build_mapping(call, depth);
    }
    if (name == "torch._utils._rebuild_parameter" ||
        name == "torch._utils._rebuild_parameter_with_state" || name == "collections.Counter" ||
        name == "torch.Size") {
      return build(item_of(arguments, 0), depth + 1);
    }
    // A tensor with attributes: (function, class, the function's arguments, attributes).
    if (name == "torch._tensor._rebuild_from_type_v2") {
      const Node inner{.kind = Kind::call,
                       .callee = &item_of(arguments, 0),
                       .arguments = &item_of(arguments, 2)};
      return build(inner, depth + 1);
    }
    return skip(call);
  }

  std::vector<int64_t> counts_in(const Node& tuple) {
    spend(expect(tuple, Kind::tuple).items.size() * sizeof(int64_t));
    std::vector<int64_t> counts;
    counts.reserve(tuple.items.size());
    for (const Node* item : tuple.items) counts.push_back(count_in(*item));
    return counts;
  }

  // The arguments are (storage, offset, sizes, strides, requires_grad, hooks, [dtype], [flags]),
  // and the storage is ("storage", class, record, device, length).
  Value build_tensor(const Node& call, bool names_type) {
    const Node& arguments = *call.arguments;
    const Node& storage = *expect(item_of(arguments, 0), Kind::persistent).arguments;
    const auto type =
        names_type ? type_named(item_of(arguments, 6)) : type_of_storage(item_of(storage, 1));
    if (!type) return skip(call);
    const std::string_view record = expect(item_of(storage, 2), Kind::text).text;
    spend(sizeof(c10::TensorImpl) + record.size());
    const at::Tensor& bytes = archive_.bytes(std::string("data/").append(record));

    const int64_t offset = count_in(item_of(arguments, 1));
    const auto sizes = counts_in(item_of(arguments, 2));
    const auto strides = counts_in(item_of(arguments, 3));
    if (!view_fits(bytes.nbytes() / c10::elementSize(*type), offset, sizes, strides)) {
      throw Error(concat("the tensor at ", place(), " claims more elements than the file holds"));
    }
    at::Tensor tensor = at::empty({0}, *type).set_(bytes.storage(), offset, sizes, strides);

    if (const size_t flags_at = names_type ? 7 : 6; flags_at < arguments.items.size()) {
      const Value flags = build(item_of(arguments, flags_at), kMaxNesting - 1);
      tensor._set_conj(flags.find("conj") != nullptr && tensor.is_complex());
      tensor._set_neg(flags.find("neg") != nullptr);
    }
    return tensor;
  }

  Value skip(const Node& node) {
    loaded_.simplified = true;
    SkippedObject object{name_of(node)};
    spend(2 * loaded_.skipped.emplace_back(place() + " (" + object.type + ')').size());
    return Value::object(std::move(object));
  }

  std::string place() const {
    std::string text = "state";
    for (const Value* key : place_) text += '[' + printable(key->summary()) + ']';
    return text;
  }

  Archive& archive_;
  size_t budget_;
  LoadedState loaded_;
  std::vector<const Value*> place_;
};

}  // namespace

LoadedState load(Archive& archive) {
  if (archive.contains("constants.pkl")) {
    throw Error("it is a TorchScript archive, as torch::save and torch.jit.save write");
  }
  if (archive.contains("byteorder") && archive.text("byteorder") != "little") {
    throw Error("it was written on a big-endian machine");
  }
  const std::string_view program = archive.text("data.pkl");
  return Unpickler(archive, program.size()).run(*parse(program).root);
}

}  // namespace nt::pickle
