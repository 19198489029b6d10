#include "nshtrainer/nn/mlp_config.hpp"

#include <algorithm>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void MLPConfig::describe(Fields<MLPConfig>& f) {
  f.doc("The options of a multilayer perceptron, apart from its widths.");
  f.add("bias", &MLPConfig::bias, "Whether the linear layers have biases.");
  f.add("no_bias_scalar", &MLPConfig::no_bias_scalar, "Whether a layer with one output has none.");
  f.add("nonlinearity", &MLPConfig::nonlinearity, "The activation between linear layers.");
  f.add("ln", &MLPConfig::ln,
        "Layer normalization: of the input if true or `pre`, of the output if `post`.")
      .one_of({"pre", "post"});
  f.add("dropout", &MLPConfig::dropout, "The probability of dropout after each linear layer.")
      .at_least(0)
      .at_most(1);
  f.add("residual", &MLPConfig::residual, "Whether the input is added to the output.");
  f.add("seed", &MLPConfig::seed,
        "A seed for the initial weights, which leaves the global generators alone.");
}

std::vector<MLPSlot> mlp_layout(const std::vector<int64_t>& dims, const MLPConfig& config,
                                bool has_activation) {
  using Kind = MLPSlot::Kind;
  if (dims.size() < 2) {
    throw UsageError(concat("an MLP needs at least 2 dims, got ", dims.size()));
  }
  if (const int64_t narrowest = std::ranges::min(dims); narrowest < 0) {
    throw UsageError(concat("an MLP's dims cannot be negative, got ", narrowest));
  }
  if (dims.size() > 2 && !has_activation) {
    throw UsageError("an MLP with hidden layers needs a nonlinearity");
  }
  const Value ln = to_value(config.ln);
  std::vector<MLPSlot> slots;
  if (ln == true || ln == "pre") slots.push_back({Kind::layer_norm, dims.front()});
  slots.push_back({Kind::pre_layers});
  for (size_t i = 1; i < dims.size(); ++i) {
    const bool bias = config.bias && (dims[i] != 1 || !config.no_bias_scalar);
    slots.push_back({Kind::linear, dims[i - 1], dims[i], bias});
    if (config.dropout) slots.push_back({Kind::dropout});
    if (i + 1 < dims.size()) slots.push_back({Kind::activation});
  }
  slots.push_back({Kind::post_layers});
  if (ln == "post") slots.push_back({Kind::layer_norm, dims.back()});
  return slots;
}

}  // namespace nt
