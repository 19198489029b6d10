#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "nshtrainer/config/fields.hpp"
#include "nshtrainer/support/error.hpp"

namespace nt {

/// A config of any kind and class. Each kind derives a base from it that adds a factory.
class NT_API ConfigBase {
 public:
  virtual ~ConfigBase() = default;

  /// The config's tree. Secrets are included only if there is a `schema()` to tell them apart.
  virtual Value dump() const = 0;

  /// The table, or null for a config that another language defines and validates.
  virtual const Schema* schema() const { return nullptr; }
};

/// A config shared between holders. As a leaf of a tree, it stands for itself.
using ConfigPtr = std::shared_ptr<const ConfigBase>;

/// The config classes of one kind, by name. Classes may be added at any time, from any thread.
class NT_API Registry {
 public:
  /// One registered class.
  struct Entry {
    const std::type_info* type = nullptr;
    const Schema* schema = nullptr;
    ConfigPtr (*decode)(const Value& valid_tree) = nullptr;
  };

  /// A registry for a kind such as `optimizer`, holding what `add_builtins` adds.
  Registry(std::string kind, void (*add_builtins)(Registry&)) : kind_(std::move(kind)) {
    add_builtins(*this);
  }

  /// The kind's name.
  const std::string& kind() const { return kind_; }
  /// Adds a class; adding it again does nothing, and another class of its name is an error.
  void add(Entry entry);
  /// The class with this tag, if there is one.
  std::optional<Entry> find(std::string_view tag) const;
  /// Every class, in the order of registration.
  std::vector<Entry> entries() const;

 private:
  std::string kind_;
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// The part of `Base::Adapter<T>` that every kind shares: it stores the aggregate.
template <class Base, Config T>
class Adapted : public Base {
 public:
  explicit Adapted(T aggregate) : config(std::move(aggregate)) {}
  Value dump() const override { return to_value(config); }
  const Schema* schema() const override { return &schema_of<T>(); }

  T config;
};

/// Holds any config of the kind `Base`, which supplies `registry()` and `Adapter<T>`.
template <class Base>
class AnyConfig {
 public:
  /// The base that held configs implement.
  using Kind = Base;

  /// Holds nothing, like a required field that is not yet set.
  AnyConfig() = default;

  /// Holds a copy of the aggregate, and registers its class.
  template <Config T>
  AnyConfig(T config) : held_(std::make_shared<Adapter<T>>(std::move(config))) {
    add_to<T>(Base::registry());
  }

  /// Holds a config that implements `Base` itself.
  explicit AnyConfig(std::shared_ptr<const Base> config) : held_(std::move(config)) {}

  /// Makes the class loadable by name, before any object of it has been held.
  template <Config T>
  static void register_class() {
    add_to<T>(Base::registry());
  }

  /// Adds classes to a registry that is still being built.
  template <Config... Ts>
  static void add_to(Registry& registry) {
    (registry.add({&typeid(Ts), &schema_of<Ts>(), &decode_as<Ts>}), ...);
  }

  /// The aggregate, if it is a `T`, or null.
  template <Config T>
  const T* get_if() const {
    const auto* adapter = dynamic_cast<const Adapted<Base, T>*>(held_.get());
    return adapter != nullptr ? &adapter->config : nullptr;
  }

  /// Whether a config is held.
  explicit operator bool() const { return held_ != nullptr; }
  /// The held config; throws a UsageError if there is none.
  const Base* operator->() const {
    if (!held_) throw UsageError("this config holds no " + Base::registry().kind());
    return held_.get();
  }
  /// The held config, shared, or null.
  const std::shared_ptr<const Base>& get() const { return held_; }

  /// Holders are equal when their configs are.
  bool operator==(const AnyConfig& other) const {
    return held_ && other.held_ ? held_->dump() == other.held_->dump() : held_ == other.held_;
  }

 private:
  template <class T>
  using Adapter = Base::template Adapter<T>;

  template <class T>
  static ConfigPtr decode_as(const Value& tree) {
    return std::make_shared<Adapter<T>>(Codec<T>::decode(tree));
  }

  std::shared_ptr<const Base> held_;
};

/// The tree that stands for a held config in a field.
NT_API Value encode_config(const ConfigPtr& config);

/// The config that a valid tree stands for.
NT_API ConfigPtr decode_config(const Registry& registry, const Value& tree);

/// Holders, and classes derived from them, are fields.
template <class Holder>
  requires std::derived_from<Holder, AnyConfig<typename Holder::Kind>>
struct Codec<Holder> {
  using Base = Holder::Kind;
  static Type type() { return {.kind = Type::Kind::registered, .registry = &Base::registry()}; }
  static Value encode(const Holder& holder) { return encode_config(holder.get()); }
  static Holder decode(const Value& tree) {
    return Holder(std::dynamic_pointer_cast<const Base>(decode_config(Base::registry(), tree)));
  }
};

}  // namespace nt
