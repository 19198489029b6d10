#include "checkpoint/pickler.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "checkpoint/dtypes.hpp"
#include "checkpoint/escaped_text.hpp"
#include "checkpoint/opcodes.hpp"
#include "checkpoint/tree.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt::pickle {
namespace {

class Pickler {
 public:
  Pickled run(const Value& tree) && {
    op(Op::proto);
    raw<uint8_t>(2);
    value(tree);
    op(Op::stop);
    return std::move(out_);
  }

 private:
  void op(Op code) { raw(code); }

  template <class T>
  void raw(T number) {
    out_.program.append(reinterpret_cast<const char*>(&number), sizeof number);
  }

  void value(const Value& tree) {
    switch (tree.kind()) {
      case Value::Kind::null: op(Op::none); break;
      case Value::Kind::boolean: op(tree.as_bool() ? Op::newtrue : Op::newfalse); break;
      case Value::Kind::integer: integer(tree.as_int()); break;
      case Value::Kind::real: real(tree.as_double()); break;
      case Value::Kind::string: text(tree.as_string()); break;
      case Value::Kind::list:
        op(Op::empty_list);
        sequence(tree.as_list(), Op::appends);
        break;
      case Value::Kind::tuple: sequence(tree.as_list(), Op::tuple); break;
      case Value::Kind::dict: mapping(tree.as_dict()); break;
      case Value::Kind::object: object(tree); break;
    }
  }

  // Each pickled object numbers its memo from 0, and reads only the entries that it has set.
  void object(const Value& leaf) {
    if (const auto* pickled = leaf.get_if<PickledObject>()) {
      out_.program += pickled->opcodes;
    } else {
      tensor(with_plain_memory(as_tensor(leaf)));
    }
  }

  void integer(int64_t number) {
    if (std::in_range<int32_t>(number)) {
      op(Op::binint);
      raw(static_cast<int32_t>(number));
    } else {
      op(Op::long1);
      raw<uint8_t>(sizeof number);
      raw(number);
    }
  }

  void real(double number) {
    op(Op::binfloat);
    raw(__builtin_bswap64(std::bit_cast<uint64_t>(number)));
  }

  void text(std::string_view bytes) {
    const std::string escaped = escape_stray_bytes(bytes);
    if (!std::in_range<uint32_t>(escaped.size())) throw UsageError("cannot save text over 4 GB");
    op(Op::binunicode);
    raw(static_cast<uint32_t>(escaped.size()));
    out_.program += escaped;
  }

  template <class Items>
  void sequence(const Items& items, Op closing) {
    op(Op::mark);
    for (const auto& item : items) value(item);
    op(closing);
  }

  void mapping(const Dict& dict) {
    op(Op::empty_dict);
    op(Op::mark);
    for (const auto& [key, item] : dict) {
      value(key);
      value(item);
    }
    op(Op::setitems);
  }

  void global(std::string_view module, std::string_view name) {
    op(Op::global);
    out_.program.append(module).append("\n").append(name).append("\n");
  }

  void tensor(const at::Tensor& view) {
    const auto* typed = std::ranges::find(kStorageClasses, view.scalar_type(),
                                          &decltype(kStorageClasses)::value_type::first);
    const bool is_typed = typed != kStorageClasses.end();
    global("torch._utils", is_typed ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3");
    op(Op::mark);
    storage(view, is_typed ? typed->second : "");
    integer(view.storage_offset());
    sequence(view.sizes(), Op::tuple);
    sequence(view.strides(), Op::tuple);
    op(Op::newfalse);                      // requires_grad
    global("collections", "OrderedDict");  // backward hooks
    op(Op::empty_tuple);
    op(Op::reduce);
    if (!is_typed) global("torch", c10::getDtypeNames(view.scalar_type()).first);
    op(Op::tuple);
    op(Op::reduce);
  }

  // Python gives each stored storage one type, so views of another type get a copy.
  void storage(const at::Tensor& view, std::string_view storage_class) {
    const auto [entry, is_new] = positions_.try_emplace(
        {view.storage().unsafeGetStorageImpl(), view.scalar_type()}, out_.storages.size());
    if (is_new) out_.storages.push_back(view);
    const bool is_typed = !storage_class.empty();
    op(Op::mark);
    text("storage");
    global(is_typed ? "torch" : "torch.storage", is_typed ? storage_class : "UntypedStorage");
    text(std::to_string(entry->second));
    text("cpu");
    integer(view.storage().nbytes() / (is_typed ? view.itemsize() : 1));
    op(Op::tuple);
    op(Op::binpersid);
  }

  Pickled out_;
  std::map<std::pair<const c10::StorageImpl*, c10::ScalarType>, size_t> positions_;
};

}  // namespace

Pickled dump(const Value& tree) { return Pickler().run(tree); }

}  // namespace nt::pickle
