#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "nshtrainer/config/schema.hpp"
#include "nshtrainer/config/validate.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// Maps a C++ type to a tree: `type()` describes it, `encode` writes it, and `decode` reads a
/// tree that has passed validation.
template <class T>
struct Codec {
  static_assert(sizeof(T) == 0,
                "a config field cannot have this type; use int64_t for an integer and double for "
                "a real, and give a struct a static describe()");
};

template <>
struct Codec<Value> {
  static Type type() { return {Type::Kind::any}; }
  static Value encode(const Value& value) { return value; }
  static Value decode(const Value& value) { return value; }
};

template <>
struct Codec<Dict> {
  static Type type() { return {Type::Kind::map, {Codec<Value>::type()}}; }
  static Value encode(const Dict& dict) { return dict; }
  static Dict decode(const Value& value) { return value.as_dict(); }
};

template <>
struct Codec<bool> {
  static Type type() { return {Type::Kind::boolean}; }
  static Value encode(bool flag) { return flag; }
  static bool decode(const Value& value) { return value.as_bool(); }
};

template <>
struct Codec<int64_t> {
  static Type type() { return {Type::Kind::integer}; }
  static Value encode(int64_t number) { return number; }
  static int64_t decode(const Value& value) { return value.as_int(); }
};

template <>
struct Codec<double> {
  static Type type() { return {Type::Kind::real}; }
  static Value encode(double number) { return number; }
  static double decode(const Value& value) { return value.as_double(); }
};

template <>
struct Codec<std::string> {
  static Type type() { return {Type::Kind::string}; }
  static Value encode(const std::string& text) { return text; }
  static std::string decode(const Value& value) { return value.as_string(); }
};

template <>
struct Codec<std::filesystem::path> {
  static Type type() { return {Type::Kind::path}; }
  static Value encode(const std::filesystem::path& path) { return path.string(); }
  static std::filesystem::path decode(const Value& value) { return value.as_string(); }
};

template <>
struct Codec<Duration> {
  static Type type() { return {Type::Kind::duration}; }
  static Value encode(Duration duration) { return format_duration(duration); }
  static Duration decode(const Value& value) { return parse_duration(value.as_string()).value(); }
};

/// An enum is a field once `enum_names(E)`, beside it, lists its enumerators' names in order.
template <class E>
  requires std::is_enum_v<E>
struct Codec<E> {
  static Type type() {
    const auto names = enum_names(E{});
    return {.kind = Type::Kind::choice, .choices = {names.begin(), names.end()}};
  }
  static Value encode(E choice) { return enum_names(choice).at(static_cast<size_t>(choice)); }
  static E decode(const Value& value) {
    size_t index = 0;
    while (value.as_string() != enum_names(E{}).at(index)) ++index;
    return static_cast<E>(index);
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static Type type() {
    Type inner = Codec<T>::type();
    if (inner.kind != Type::Kind::one_of) inner = {Type::Kind::one_of, {inner}};
    inner.members.push_back({Type::Kind::null});
    return inner;
  }
  static Value encode(const std::optional<T>& item) {
    return item ? Codec<T>::encode(*item) : Value();
  }
  static std::optional<T> decode(const Value& value) {
    if (value.is_null()) return std::nullopt;
    return Codec<T>::decode(value);
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static Type type() { return {Type::Kind::list, {Codec<T>::type()}}; }
  static Value encode(const std::vector<T>& items) {
    List list;
    for (const T& item : items) list.push_back(Codec<T>::encode(item));
    return list;
  }
  static std::vector<T> decode(const Value& value) {
    std::vector<T> items;
    for (const Value& item : value.as_list()) items.push_back(Codec<T>::decode(item));
    return items;
  }
};

template <class T, size_t N>
struct Codec<std::array<T, N>> {
  static Type type() { return {Type::Kind::tuple, std::vector<Type>(N, Codec<T>::type())}; }
  static Value encode(const std::array<T, N>& items) {
    Tuple tuple;
    for (const T& item : items) tuple.items.push_back(Codec<T>::encode(item));
    return tuple;
  }
  static std::array<T, N> decode(const Value& value) {
    std::array<T, N> items{};
    for (size_t i = 0; i < N; ++i) items[i] = Codec<T>::decode(value.as_list().at(i));
    return items;
  }
};

template <class T>
struct Codec<std::map<std::string, T>> {
  static Type type() { return {Type::Kind::map, {Codec<T>::type()}}; }
  static Value encode(const std::map<std::string, T>& items) {
    Dict dict;
    for (const auto& [key, item] : items) dict[key] = Codec<T>::encode(item);
    return dict;
  }
  static std::map<std::string, T> decode(const Value& value) {
    std::map<std::string, T> items;
    for (const auto& [key, item] : value.as_dict()) {
      items.emplace(key.as_string(), Codec<T>::decode(item));
    }
    return items;
  }
};

template <class... Ts>
struct Codec<std::variant<Ts...>> {
  static Type type() { return {Type::Kind::one_of, {Codec<Ts>::type()...}}; }
  static Value encode(const std::variant<Ts...>& item) {
    return std::visit([]<class T>(const T& held) { return Codec<T>::encode(held); }, item);
  }
  static std::variant<Ts...> decode(const Value& value) {
    std::optional<std::variant<Ts...>> item;
    const auto read_as = [&]<class T>(std::type_identity<T>) {
      if (!item && has_form(Codec<T>::type(), value)) item.emplace(Codec<T>::decode(value));
    };
    (read_as(std::type_identity<Ts>{}), ...);
    return std::move(item).value();
  }
};

}  // namespace nt
