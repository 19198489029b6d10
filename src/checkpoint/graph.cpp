#include "checkpoint/graph.hpp"

#include <array>
#include <cstring>
#include <unordered_map>

#include "checkpoint/opcodes.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt::pickle {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view program) : rest_(program) {}

  Graph run() && {
    for (Op code = read<Op>(); code != Op::stop; code = read<Op>()) {
      if (!push_scalar(code) && !shape_container(code) && !describe_object(code) &&
          !keep_books(code)) {
        throw Error(concat("its pickle has the unknown instruction ", static_cast<int>(code)));
      }
    }
    graph_.root = pop();
    return std::move(graph_);
  }

 private:
  using Kind = Node::Kind;

  bool push_scalar(Op code) {
    switch (code) {
      case Op::none: push({}); break;
      case Op::newtrue: push({.kind = Kind::boolean, .integer = 1}); break;
      case Op::newfalse: push({.kind = Kind::boolean}); break;
      case Op::binint: push_integer(read<int32_t>()); break;
      case Op::binint1: push_integer(read<uint8_t>()); break;
      case Op::binint2: push_integer(read<uint16_t>()); break;
      case Op::long1: push_long(counted<uint8_t>()); break;
      case Op::long4: push_long(counted<uint32_t>()); break;
      case Op::binfloat:
        push({.kind = Kind::real,
              .real = std::bit_cast<double>(__builtin_bswap64(read<uint64_t>()))});
        break;
      case Op::short_binunicode: push_text(counted<uint8_t>()); break;
      case Op::binunicode: push_text(counted<uint32_t>()); break;
      case Op::binunicode8: push_text(counted<uint64_t>()); break;
      case Op::short_binbytes: skip_bytes<uint8_t>(); break;
      case Op::binbytes: skip_bytes<uint32_t>(); break;
      case Op::binbytes8:
      case Op::bytearray8: skip_bytes<uint64_t>(); break;
      default: return false;
    }
    return true;
  }

  bool shape_container(Op code) {
    switch (code) {
      case Op::empty_list: push({.kind = Kind::list}); break;
      case Op::empty_dict: push({.kind = Kind::dict}); break;
      case Op::empty_set: push({.kind = Kind::opaque, .text = "set"}); break;
      case Op::frozenset: push({.kind = Kind::opaque, .text = "set", .items = pop_marked()}); break;
      case Op::empty_tuple: push({.kind = Kind::tuple}); break;
      case Op::tuple1: push({.kind = Kind::tuple, .items = pop_last(1)}); break;
      case Op::tuple2: push({.kind = Kind::tuple, .items = pop_last(2)}); break;
      case Op::tuple3: push({.kind = Kind::tuple, .items = pop_last(3)}); break;
      case Op::tuple: push({.kind = Kind::tuple, .items = pop_marked()}); break;
      case Op::append: extend(pop_last(1)); break;
      case Op::setitem: extend(pop_last(2)); break;
      case Op::appends:
      case Op::setitems:
      case Op::additems: extend(pop_marked()); break;
      default: return false;
    }
    return true;
  }

  bool describe_object(Op code) {
    switch (code) {
      case Op::global: {
        const std::string_view module = line();
        push({.kind = Kind::global, .text = line(), .module = module});
        break;
      }
      case Op::stack_global: {
        const auto parts = pop_last(2);
        push({.kind = Kind::global, .text = parts[1]->text, .module = parts[0]->text});
        break;
      }
      case Op::reduce:
      case Op::newobj:
      case Op::newobj_ex: {
        const auto parts = pop_last(code == Op::newobj_ex ? 3 : 2);
        push({.kind = Kind::call, .callee = parts[0], .arguments = parts[1]});
        break;
      }
      case Op::binpersid: push({.kind = Kind::persistent, .arguments = pop()}); break;
      default: return false;
    }
    return true;
  }

  bool keep_books(Op code) {
    switch (code) {
      case Op::proto: read<uint8_t>(); break;
      case Op::frame: read<uint64_t>(); break;
      case Op::mark: marks_.push_back(stack_.size()); break;
      case Op::build:  // A tree has no place for an object's attributes.
      case Op::pop: pop(); break;
      case Op::pop_mark: pop_marked(); break;
      case Op::binput: remember(read<uint8_t>()); break;
      case Op::long_binput: remember(read<uint32_t>()); break;
      case Op::memoize: remember(memo_.size()); break;
      case Op::binget: recall(read<uint8_t>()); break;
      case Op::long_binget: recall(read<uint32_t>()); break;
      default: return false;
    }
    return true;
  }

  static void require(bool holds) {
    if (!holds) throw Error("its pickle is malformed");
  }

  std::string_view take(size_t count) {
    require(count <= rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

  template <class T>
  T read() {
    std::array<char, sizeof(T)> bytes{};
    take(bytes.size()).copy(bytes.data(), bytes.size());
    return std::bit_cast<T>(bytes);
  }

  template <class Count>
  std::string_view counted() {
    return take(read<Count>());
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  void push(Node node) { stack_.push_back(&graph_.nodes.emplace_back(std::move(node))); }
  void push_integer(int64_t number) { push({.kind = Kind::integer, .integer = number}); }
  void push_text(std::string_view text) { push({.kind = Kind::text, .text = text}); }

  void push_long(std::string_view bytes) {
    if (bytes.size() > sizeof(int64_t)) {
      push({.kind = Kind::opaque, .text = "int"});
      return;
    }
    int64_t number = !bytes.empty() && (bytes.back() & 0x80) != 0 ? -1 : 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    push_integer(number);
  }

  template <class Count>
  void skip_bytes() {
    counted<Count>();
    push({.kind = Kind::opaque, .text = "bytes"});
  }

  Node* top() {
    require(!stack_.empty());
    return stack_.back();
  }

  Node* pop() { return pop_last(1)[0]; }

  std::vector<Node*> pop_last(size_t count) {
    require(count <= stack_.size());
    std::vector<Node*> nodes(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return nodes;
  }

  std::vector<Node*> pop_marked() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop_last(count);
  }

  void extend(const std::vector<Node*>& more) {
    std::vector<Node*>& items = top()->items;
    items.insert(items.end(), more.begin(), more.end());
  }

  void remember(size_t slot) { memo_[slot] = top(); }

  void recall(size_t slot) {
    require(memo_.contains(slot));
    stack_.push_back(memo_[slot]);
  }

  std::string_view rest_;
  Graph graph_;
  std::vector<Node*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<size_t, Node*> memo_;
};

}  // namespace

Graph parse(std::string_view program) { return Parser(program).run(); }

}  // namespace nt::pickle
