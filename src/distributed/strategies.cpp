#include <map>

#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/distributed/third_party.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

UsageError strategy_needs_python(std::string_view name) {
  return UsageError{concat("strategy ", in_quotes(name), " needs the Python front end; use ddp")};
}

}  // namespace

Registry& StrategyConfigBase::registry() {
  static Registry registry(
      "strategy",
      StrategyConfig::add_to<DDPStrategyConfig, FSDPStrategyConfig, DeepSpeedStrategyConfig>);
  return registry;
}

std::shared_ptr<Strategy> strategy_named(std::string_view name) {
  if (name == "single_device") return std::make_shared<Strategy>();
  const std::map<std::string, StartMethod> methods = {{"auto", StartMethod::popen},
                                                      {"ddp", StartMethod::popen},
                                                      {"ddp_spawn", StartMethod::spawn},
                                                      {"ddp_fork", StartMethod::fork},
                                                      {"ddp_notebook", StartMethod::fork}};
  for (const auto& [base, method] : methods) {
    // Unused parameters need no search, so these names all mean the same.
    if (name == base || name == base + "_find_unused_parameters_true" ||
        name == base + "_find_unused_parameters_false") {
      return DDPStrategyConfig{.start_method = method}.create();
    }
  }
  if (name.starts_with("fsdp") || name.starts_with("deepspeed")) throw strategy_needs_python(name);
  throw UsageError(concat("strategy ", in_quotes(name), " is not supported; use auto, ddp, ",
                          "ddp_spawn, ddp_fork, single_device or, from Python, fsdp or deepspeed"));
}

std::shared_ptr<Strategy> FSDPStrategyConfig::create() { throw strategy_needs_python("fsdp"); }

void FSDPStrategyConfig::describe(Fields<FSDPStrategyConfig>& f) {
  using T = FSDPStrategyConfig;
  f.tag("fsdp");
  f.doc("Divides weights, gradients and optimizer state among the ranks. Python only.");
  f.add("wrap_classes", &T::wrap_classes,
        "The names of the classes whose layers are gathered one at a time.");
  f.add("min_num_params", &T::min_num_params,
        "Also each layer with this many parameters that no layer inside it has taken.")
      .at_least(1);
  f.add("reshard_after_forward", &T::reshard_after_forward,
        "Free a layer after forward, and gather it again for backward.");
  f.add("cpu_offload", &T::cpu_offload, "Keep the shards, and step the optimizer, on the CPU.");
  f.add("param_dtype", &T::param_dtype,
        "The type that layers are gathered and run in; by default their own.");
  f.add("reduce_dtype", &T::reduce_dtype,
        "The type that gradients are sent in; by default the same.");
  f.add("timeout", &T::timeout, "The longest that a rank waits for the others.");
}

std::shared_ptr<Strategy> DeepSpeedStrategyConfig::create() {
  throw strategy_needs_python("deepspeed");
}

void DeepSpeedStrategyConfig::describe(Fields<DeepSpeedStrategyConfig>& f) {
  using T = DeepSpeedStrategyConfig;
  f.tag("deepspeed");
  f.doc("Divides a fit's state among the ranks, with DeepSpeed's ZeRO. Python only.");
  f.add("stage", &T::stage,
        "1 divides the optimizer's state, 2 also the gradients, 3 also the weights.")
      .at_least(1)
      .at_most(3);
  f.add("bucket_size", &T::bucket_size, "The most elements that are sent together.").at_least(1);
  f.add("timeout", &T::timeout, "The longest that a rank waits for the others.");
}

}  // namespace nt
