#pragma once

#include <functional>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include "nshtrainer/config/value.hpp"

namespace nt {

class Registry;
struct Schema;

/// The type of a config field, as data.
struct Type {
  /// The forms that a field can take.
  enum class Kind {
    any,
    null,
    boolean,
    integer,
    real,
    string,
    path,
    duration,
    choice,      ///< One of `choices`.
    list,        ///< Any number of `members[0]`.
    tuple,       ///< One of each of `members`.
    map,         ///< Text keys, and values of `members[0]`.
    one_of,      ///< Any one of `members`.
    record,      ///< The config that `schema` describes.
    registered,  ///< Any config in `registry`.
  };

  Kind kind = Kind::any;
  std::vector<Type> members;
  std::vector<std::string> choices;
  const Schema* schema = nullptr;
  const Registry* registry = nullptr;
};

/// The type in words, such as `an integer or null`.
NT_API std::string describe_type(const Type& type);

/// One end of the range that a field's numbers must lie in.
struct Bound {
  double limit = 0;
  bool inclusive = true;
};

/// One row of a config's table. The methods add constraints, and chain.
struct NT_API Field {
  std::string name;
  std::string doc;
  Type type;
  Value default_value;
  bool is_required = false;
  bool is_secret = false;
  std::optional<Bound> lower;
  std::optional<Bound> upper;
  std::function<Value(const void* config)> get;
  std::function<void(void* config, const Value& value)> set;

  /// The field has no default. In C++, initialise a number with `nt::unset`.
  Field& required();
  /// The field is left out of everything that is written or uploaded.
  Field& secret();
  /// Every number in the field is at least `limit`.
  Field& at_least(double limit);
  /// Every number in the field is greater than `limit`.
  Field& above(double limit);
  /// Every number in the field is at most `limit`.
  Field& at_most(double limit);
  /// Every number in the field is less than `limit`.
  Field& below(double limit);
  /// Where the field takes text, it takes only these words.
  Field& one_of(const std::vector<std::string>& choices);
};

/// The table of a config's fields, from which everything else about the config is derived.
struct NT_API Schema {
  std::string name;
  std::string doc;
  /// The key and value that tell this config from others of its kind; empty if it has no kind.
  std::string tag_key;
  std::string tag;
  std::vector<Field> fields;
  /// Rules across fields. Each gets a valid tree, and returns a complaint or empty text.
  std::vector<std::function<std::string(const Value&)>> rules;

  /// The field of that name, or null.
  const Field* find(std::string_view field) const;
  /// The tree of the config at `config`.
  Value dump(const void* config) const;
  /// Sets the fields that a valid tree holds.
  void assign(void* config, const Value& tree) const;
};

/// A type's name without its namespaces.
NT_API std::string class_name(const std::type_info& type);

}  // namespace nt
