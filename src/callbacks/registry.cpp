#include "nshtrainer/callbacks/callbacks.hpp"
#include "nshtrainer/callbacks/checkpoint/configs.hpp"
#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/services/hub.hpp"
#include "nshtrainer/services/wandb.hpp"

namespace nt {

Registry& CallbackConfigBase::registry() {
  static Registry registry("callback", [](Registry& built_in) {
    CallbackConfig::add_to<
        BestCheckpointCallbackConfig, LastCheckpointCallbackConfig,
        OnExceptionCheckpointCallbackConfig, ActSaveConfig, DebugFlagCallbackConfig,
        DirectorySetupCallbackConfig, DistributedPredictionWriterConfig,
        EarlyStoppingCallbackConfig, EMACallbackConfig, EpochTimerCallbackConfig,
        FiniteChecksCallbackConfig, GradientSkippingCallbackConfig, LearningRateMonitorConfig,
        LogEpochCallbackConfig, MetricValidationCallbackConfig, NormLoggingCallbackConfig,
        PrintTableMetricsCallbackConfig, RLPSanityChecksCallbackConfig,
        SharedParametersCallbackConfig, ThroughputMonitorConfig, HuggingFaceHubConfig,
        WandbUploadCodeCallbackConfig, WandbWatchCallbackConfig>(built_in);
  });
  return registry;
}

}  // namespace nt
