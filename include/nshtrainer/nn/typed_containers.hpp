#pragma once

#include <torch/nn/module.h>

#include <string>
#include <vector>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

/// A list of modules of one type, such as `torch::nn::Linear`, that are used without a cast.
template <class Holder>
class TypedModuleList : public torch::nn::Module {
 public:
  /// Adds a module, which is registered under its index.
  void push_back(Holder module) {
    register_module(std::to_string(modules_.size()), module);
    modules_.push_back(std::move(module));
  }

  /// The module at an index; throws `std::out_of_range` past the end.
  Holder& operator[](size_t index) { return modules_.at(index); }
  /// The number of modules.
  size_t size() const { return modules_.size(); }
  /// The first module.
  auto begin() { return modules_.begin(); }
  /// Past the last module.
  auto end() { return modules_.end(); }

 private:
  std::vector<Holder> modules_;
};

/// Modules of one type by name, whose parameters have the names that Python's class gives them.
template <class Holder>
class TypedModuleDict : public torch::nn::Module {
 public:
  explicit TypedModuleDict(std::string key_prefix = "_typed_moduledict_")
      : key_prefix_(std::move(key_prefix)),
        registered_(register_module("_module_dict", std::make_shared<torch::nn::Module>())) {}

  /// Adds a module under a new key.
  void insert(const std::string& key, Holder module) {
    registered_->register_module(key_prefix_ + key, module);
    modules_.insert(key, std::move(module));
  }

  /// The module under a key; throws a UsageError that names the nearest key if there is none.
  Holder& operator[](const std::string& key) {
    if (contains(key)) return modules_[key];
    throw UsageError(concat("no module ", in_quotes(key), "; ", suggest(key, modules_.keys())));
  }
  /// Whether there is a module under the key.
  bool contains(const std::string& key) const { return modules_.contains(key); }
  /// The number of modules.
  size_t size() const { return modules_.size(); }
  /// The first item in insertion order, which has `key()` and `value()`.
  auto begin() { return modules_.begin(); }
  /// Past the last item.
  auto end() { return modules_.end(); }

 private:
  std::string key_prefix_;
  std::shared_ptr<torch::nn::Module> registered_;
  torch::OrderedDict<std::string, Holder> modules_;
};

}  // namespace nt
