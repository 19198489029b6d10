#include "nshtrainer/plugins/layer_sync.hpp"

namespace nt {

std::shared_ptr<Plugin> TorchSyncBatchNormPlugin::create(const RunSettings&) {
  return std::make_shared<SyncBatchNorm>();
}

void TorchSyncBatchNormPlugin::describe(Fields<TorchSyncBatchNormPlugin>& f) {
  f.tag("torch_sync_batchnorm");
  f.doc("Takes batch norm's statistics over all ranks, as `sync_batchnorm` does.");
}

}  // namespace nt
