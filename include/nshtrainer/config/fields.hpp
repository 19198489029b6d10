#pragma once

#include <limits>
#include <utility>

#include "nshtrainer/config/codec.hpp"
#include "nshtrainer/config/validate.hpp"

namespace nt {

/// The initial value of a required number, which validation reports as missing.
inline constexpr struct Unset {
  constexpr operator double() const { return std::numeric_limits<double>::quiet_NaN(); }
  constexpr operator int64_t() const { return std::numeric_limits<int64_t>::min(); }
} unset;

/// Collects the table of config `T` in its `static void describe(Fields<T>&)`.
template <class T>
class Fields {
 public:
  explicit Fields(Schema& schema) : schema_(schema) {}

  /// Says in a sentence what the config is for.
  void doc(std::string text) { schema_.doc = std::move(text); }

  /// Gives the name that picks this config among those of its kind.
  void tag(std::string name, std::string key = "name") {
    schema_.tag = std::move(name);
    schema_.tag_key = std::move(key);
  }

  /// Declares a field; its default is the member's initial value.
  template <class Member, class Owner>
  Field& add(const char* name, Member Owner::* member, const char* doc) {
    Field& field = schema_.fields.emplace_back();
    field.name = name;
    field.doc = doc;
    field.type = Codec<Member>::type();
    field.get = [member](const void* config) {
      return Codec<Member>::encode(static_cast<const T*>(config)->*member);
    };
    field.set = [member](void* config, const Value& value) {
      static_cast<T*>(config)->*member = Codec<Member>::decode(value);
    };
    field.default_value = field.get(&defaults_);
    return field;
  }

  /// Declares a rule across fields, which returns a complaint or empty text.
  void rule(std::string (*complaint)(const T&)) {
    schema_.rules.emplace_back(
        [complaint](const Value& tree) { return complaint(Codec<T>::decode(tree)); });
  }

 private:
  Schema& schema_;
  T defaults_{};
};

/// An aggregate with a table of its fields.
template <class T>
concept Config = requires(Fields<T>& fields) { T::describe(fields); };

/// The table of config `T`.
template <Config T>
const Schema& schema_of() {
  static const Schema schema = [] {
    Schema built{.name = class_name(typeid(T))};
    Fields<T> fields(built);
    T::describe(fields);
    return built;
  }();
  return schema;
}

template <Config T>
struct Codec<T> {
  static Type type() { return {.kind = Type::Kind::record, .schema = &schema_of<T>()}; }
  static Value encode(const T& config) { return schema_of<T>().dump(&config); }
  static T decode(const Value& tree) {
    T config{};
    schema_of<T>().assign(&config, tree);
    return config;
  }
};

/// The tree of a config, secrets included.
template <class T>
Value to_value(const T& config) {
  return Codec<T>::encode(config);
}

/// The tree of a config as it may be written or uploaded.
template <class T>
Value to_public_value(const T& config) {
  return without_secrets(Codec<T>::type(), to_value(config));
}

/// The config that a tree describes; throws a ConfigError that names `source` and every problem.
template <class T>
T from_value(const Value& tree, std::string_view source = {}) {
  return Codec<T>::decode(validate(Codec<T>::type(), tree, source));
}

/// A copy of the config, after checking it against its table.
template <class T>
T validated(const T& config) {
  return from_value<T>(to_value(config));
}

/// Configs are equal when their fields are.
template <Config T>
bool operator==(const T& a, const T& b) {
  return to_value(a) == to_value(b);
}

}  // namespace nt
