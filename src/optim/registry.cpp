#include "nshtrainer/optim/optimizers.hpp"

namespace nt {

Registry& OptimizerConfigBase::registry() {
  static Registry registry(
      "optimizer", OptimizerConfig::add_to<AdamWConfig, AdamConfig, SGDConfig, AdafactorConfig,
                                           AdadeltaConfig, AdagradConfig, AdamaxConfig, ASGDConfig,
                                           NAdamConfig, RAdamConfig, RMSpropConfig, RpropConfig>);
  return registry;
}

}  // namespace nt
