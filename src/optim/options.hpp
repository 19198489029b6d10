#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "nshtrainer/config/value.hpp"

namespace nt::optim {

/// Reads a group's options without allocating, since every step reads them again.
class Options {
 public:
  explicit Options(const Dict& dict) : dict_(dict) {}

  const Value& at(std::string_view key) const;
  double number(std::string_view key) const { return at(key).as_double(); }
  std::array<double, 2> pair(std::string_view key) const;
  /// Nothing if the key is absent or null.
  std::optional<bool> choice(std::string_view key) const;
  /// False if the key is absent or null.
  bool flag(std::string_view key) const { return choice(key).value_or(false); }

 private:
  const Value* find(std::string_view key) const;

  const Dict& dict_;
};

/// What rules do first: apply `maximize` and the weight decay.
struct Descent {
  explicit Descent(const Options& options);

  /// The gradient to descend. Decoupled decay shrinks the parameter instead of adding to it.
  template <class X>
  X operator()(X& param, const X& grad) const {
    if (shrinkage != 1) param.mul_(shrinkage);
    const X signed_grad = maximize ? grad.neg() : grad;
    return penalty != 0 ? signed_grad.add(param, penalty) : signed_grad;
  }

  bool maximize;
  double penalty = 0;
  double shrinkage = 1;
};

}  // namespace nt::optim
