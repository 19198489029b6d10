#include "nshtrainer/plugins/checkpoint_io.hpp"
#include "nshtrainer/plugins/config.hpp"
#include "nshtrainer/plugins/environment.hpp"
#include "nshtrainer/plugins/layer_sync.hpp"
#include "nshtrainer/plugins/precision.hpp"
#include "nshtrainer/plugins/third_party.hpp"
#include "nshtrainer/plugins/xla.hpp"

namespace nt {

Registry& PluginConfigBase::registry() {
  static Registry registry(
      "plugin",
      PluginConfig::add_to<
          MixedPrecisionPluginConfig, HalfPrecisionPluginConfig, DoublePrecisionPluginConfig,
          TorchCheckpointIOPlugin, AsyncCheckpointIOPlugin, KubeflowEnvironmentPlugin,
          LightningEnvironmentPlugin, LSFEnvironmentPlugin, MPIEnvironmentPlugin,
          SLURMEnvironmentPlugin, TorchElasticEnvironmentPlugin, BitsandbytesPluginConfig,
          DeepSpeedPluginConfig, FSDPPrecisionPluginConfig, TransformerEnginePluginConfig,
          XLAPluginConfig, XLAEnvironmentPlugin, XLACheckpointIOPlugin, TorchSyncBatchNormPlugin>);
  return registry;
}

}  // namespace nt
