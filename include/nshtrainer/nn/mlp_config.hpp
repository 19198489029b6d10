#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "nshtrainer/nn/nonlinearity.hpp"

namespace nt {

/// The options of a multilayer perceptron, apart from its widths.
struct NT_API MLPConfig {
  bool bias = true;
  bool no_bias_scalar = true;
  std::optional<NonlinearityConfig> nonlinearity;
  std::variant<bool, std::string> ln = false;
  std::optional<double> dropout;
  bool residual = false;
  std::optional<int64_t> seed;

  static void describe(Fields<MLPConfig>& f);
};

/// One position in an MLP.
struct MLPSlot {
  /// What stands there; `pre_layers` and `post_layers` stand for any number of the caller's own.
  enum class Kind { layer_norm, pre_layers, linear, dropout, activation, post_layers };

  Kind kind = Kind::linear;
  int64_t in_features = 0;
  int64_t out_features = 0;
  bool bias = false;
};

/// An MLP's layers in order. Both front ends build from it, so their parameters' names agree.
NT_API std::vector<MLPSlot> mlp_layout(const std::vector<int64_t>& dims, const MLPConfig& config,
                                       bool has_activation);

}  // namespace nt
