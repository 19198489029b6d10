#pragma once

#include "nshtrainer/optim/config.hpp"

namespace nt::optim {

/// The optimizer whose defaults are `options`, and whose groups must satisfy the config's table.
std::shared_ptr<Optimizer> make_optimizer(const Schema& schema, Dict options, UpdateRule rule,
                                          std::vector<ParamGroup> groups);

/// A valid config's fields, and the options of its `torch.optim` twin that it has no field for.
template <Config T>
Dict options_of(const T& config, const Dict& fixed) {
  Dict options = to_value(validated(config)).as_dict();
  options.erase("name");
  options.update(fixed);
  return options;
}

/// The optimizer of a config whose fields are named as `torch.optim` names its options.
template <Config T>
std::shared_ptr<Optimizer> make_optimizer(const T& config, UpdateRule rule,
                                          std::vector<ParamGroup> groups, const Dict& fixed = {}) {
  return make_optimizer(schema_of<T>(), options_of(config, fixed), rule, std::move(groups));
}

/// Starts an optimizer's table, with the learning rate.
template <class T>
void describe_first(Fields<T>& f, const char* tag, const char* doc) {
  f.tag(tag);
  f.doc(doc);
  f.add("lr", &T::lr, "The learning rate.").required().at_least(0);
}

/// Ends an optimizer's table, with those of the usual fields that it has.
template <class T>
void describe_rest(Fields<T>& f) {
  if constexpr (requires { &T::betas; }) {
    f.add("betas", &T::betas, "The decay of the gradient's mean and size.").at_least(0).below(1);
  }
  if constexpr (requires { &T::eps; }) {
    f.add("eps", &T::eps, "Added to the denominator for stability.").at_least(0);
  }
  if constexpr (requires { &T::weight_decay; }) {
    f.add("weight_decay", &T::weight_decay, "The pull of the weights towards zero.").at_least(0);
  }
  if constexpr (requires { &T::decoupled_weight_decay; }) {
    f.add("decoupled_weight_decay", &T::decoupled_weight_decay,
          "Shrink the weights directly, instead of adding to the gradient.");
  }
  if constexpr (requires { &T::amsgrad; }) {
    f.add("amsgrad", &T::amsgrad, "Divide by the largest mean square so far.");
  }
  f.add("maximize", &T::maximize, "Climb the gradient instead.");
  if constexpr (requires { &T::foreach; }) {
    f.add("foreach", &T::foreach, "Whether each operation covers all tensors; null chooses.");
    f.add("differentiable", &T::differentiable, "Let autograd follow the step; Python only.");
  }
  if constexpr (requires { &T::capturable; }) {
    f.add("capturable", &T::capturable, "Let a CUDA graph capture the step; Python only.");
  }
  if constexpr (requires { &T::fused; }) {
    f.add("fused", &T::fused, "Whether to use torch's fused kernel; null chooses.");
    f.rule([](const T& config) -> std::string {
      return config.fused == true && config.foreach == true ? "choose fused or foreach" : "";
    });
  }
}

}  // namespace nt::optim
