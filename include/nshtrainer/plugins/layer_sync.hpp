#pragma once

#include "nshtrainer/plugins/config.hpp"

namespace nt {

/// Given to a trainer, it turns `sync_batchnorm` on.
class NT_API SyncBatchNorm final : public Plugin {};

/// Takes batch norm's statistics over all ranks, as `sync_batchnorm` does.
struct NT_API TorchSyncBatchNormPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<TorchSyncBatchNormPlugin>& f);
};

}  // namespace nt
