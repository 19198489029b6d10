#pragma once

#include <any>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "nshtrainer/support/api.hpp"

namespace nt {

class Value;

/// A sequence of values.
using List = std::vector<Value>;

/// A mapping that keeps insertion order. Keys are text, or integers as in an optimizer's state.
class NT_API Dict {
 public:
  /// A key and its value.
  using Item = std::pair<Value, Value>;

  Dict();
  Dict(std::initializer_list<Item> items);
  Dict(const Dict& other);
  Dict(Dict&& other) noexcept;
  Dict& operator=(const Dict& other);
  Dict& operator=(Dict&& other) noexcept;
  ~Dict();

  /// The value under `key`, or null.
  const Value* find(const Value& key) const;
  /// Whether there is a value under `key`.
  bool contains(const Value& key) const { return find(key) != nullptr; }
  /// The value under `key`; throws an Error that names a missing key.
  const Value& at(const Value& key) const;
  /// The value under `key`, which is added if absent.
  Value& operator[](const Value& key);
  /// Removes `key`, if present.
  void erase(const Value& key);
  /// Sets every key of `other`.
  void update(const Dict& other);

  /// The number of items.
  size_t size() const;
  /// Whether there are no items.
  bool empty() const { return size() == 0; }
  /// The first item in insertion order.
  const Item* begin() const;
  /// Past the last item.
  const Item* end() const;

  /// Equal items, in any order.
  bool operator==(const Dict& other) const;

 private:
  struct Index;
  std::vector<Item> items_;
  std::unique_ptr<Index> index_;  // Only a large dict has one.
};

/// A list that Python sees as a tuple.
struct Tuple {
  List items;
};

/// Specialise this as true to let a type convert to a leaf without `Value::object`.
template <class T>
inline constexpr bool kIsLeaf = false;

/// A tree of plain data, whose leaves may also be objects such as tensors.
class NT_API Value {
 public:
  /// What a value holds.
  enum class Kind { null, boolean, integer, real, string, list, tuple, dict, object };

  Value();
  Value(std::nullptr_t) : Value() {}
  Value(std::same_as<bool> auto flag) : data_(flag) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Value(T number) : data_(static_cast<int64_t>(number)) {}
  Value(double number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(List list);
  Value(Tuple tuple);
  Value(Dict dict);
  template <class T>
    requires kIsLeaf<T>
  Value(T leaf) : Value(object(std::move(leaf))) {}
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  /// A leaf holding any copyable object.
  static Value object(std::any object);

  /// What this holds.
  Kind kind() const { return static_cast<Kind>(data_.index()); }
  /// Whether this holds nothing.
  bool is_null() const { return kind() == Kind::null; }
  /// Whether this is an integer or a real.
  bool is_number() const { return kind() == Kind::integer || kind() == Kind::real; }
  /// Whether this is text.
  bool is_string() const { return kind() == Kind::string; }
  /// Whether this is a list or a tuple.
  bool is_sequence() const { return kind() == Kind::list || kind() == Kind::tuple; }
  /// Whether this is a mapping.
  bool is_dict() const { return kind() == Kind::dict; }

  /// The flag; like every `as_` method, it throws an Error for another kind of value.
  bool as_bool() const;
  /// The integer.
  int64_t as_int() const;
  /// The real or integer.
  double as_double() const;
  /// The text.
  const std::string& as_string() const;
  /// The items of a list or tuple.
  const List& as_list() const;
  List& as_list();
  /// The mapping.
  const Dict& as_dict() const;
  Dict& as_dict();
  /// The object, if this is a leaf that holds a `T`, or null.
  template <class T>
  const T* get_if() const {
    return std::any_cast<T>(std::get_if<std::any>(&data_));
  }

  /// `as_dict().at(key)`.
  const Value& at(const Value& key) const { return as_dict().at(key); }
  /// The value under `key` if this is a mapping that has it, or null.
  const Value* find(const Value& key) const { return is_dict() ? as_dict().find(key) : nullptr; }

  /// A few words for an error message, such as `3`, `"abc"` or `a list`.
  std::string summary() const;

  /// Equal data: 1 equals 1.0, NaN equals NaN, a list equals a tuple, and no object equals another.
  bool operator==(const Value& other) const;

 private:
  template <class T>
  const T& held(const char* expected) const;

  std::variant<std::monostate, bool, int64_t, double, std::string, List, Tuple, Dict, std::any>
      data_;
};

}  // namespace nt
