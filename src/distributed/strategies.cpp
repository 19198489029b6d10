#include <map>

#include "nshtrainer/distributed/config.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

Registry& StrategyConfigBase::registry() {
  static Registry registry("strategy", StrategyConfig::add_to<DDPStrategyConfig>);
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
  if (name.starts_with("fsdp") || name.starts_with("deepspeed")) {
    throw UsageError(concat("strategy ", in_quotes(name), " needs the Python front end; use ddp"));
  }
  throw UsageError(concat("strategy ", in_quotes(name), " is not supported; use auto, ddp, ",
                          "ddp_spawn, ddp_fork or single_device"));
}

}  // namespace nt
