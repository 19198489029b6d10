#include "nshtrainer/plugins/checkpoint_io.hpp"
#include "nshtrainer/plugins/config.hpp"
#include "nshtrainer/plugins/environment.hpp"
#include "nshtrainer/plugins/precision.hpp"

namespace nt {

Registry& PluginConfigBase::registry() {
  static Registry registry(
      "plugin",
      PluginConfig::add_to<MixedPrecisionPluginConfig, HalfPrecisionPluginConfig,
                           DoublePrecisionPluginConfig, TorchCheckpointIOPlugin,
                           AsyncCheckpointIOPlugin, KubeflowEnvironmentPlugin,
                           LightningEnvironmentPlugin, LSFEnvironmentPlugin, MPIEnvironmentPlugin,
                           SLURMEnvironmentPlugin, TorchElasticEnvironmentPlugin>);
  return registry;
}

}  // namespace nt
