#include "nshtrainer/optim/adam.hpp"
#include "nshtrainer/optim/config.hpp"
#include "nshtrainer/optim/sgd.hpp"

namespace nt {

Registry& OptimizerConfigBase::registry() {
  static Registry registry("optimizer",
                           OptimizerConfig::add_to<AdamWConfig, AdamConfig, SGDConfig>);
  return registry;
}

}  // namespace nt
