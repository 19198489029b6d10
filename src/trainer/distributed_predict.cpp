#include "nshtrainer/trainer/distributed_predict.hpp"

#include <c10/util/ScopeExit.h>

namespace nt {

DistributedPredictionResult distributed_predict(Trainer& trainer, Model& model, Data data,
                                                const DistributedPredictionWriterConfig& config,
                                                EntryOptions options) {
  const auto restore =
      c10::make_scope_exit([&, before = trainer.callbacks()] { trainer.callbacks() = before; });
  std::erase_if(trainer.callbacks(), [](const auto& callback) {
    return dynamic_cast<const DistributedPredictionWriter*>(callback.get()) != nullptr;
  });
  const auto writer = std::make_shared<DistributedPredictionWriter>(config);
  trainer.callbacks().push_back(writer);
  options.return_predictions = false;
  trainer.predict(model, std::move(data), options);
  return writer->result(trainer);
}

}  // namespace nt
