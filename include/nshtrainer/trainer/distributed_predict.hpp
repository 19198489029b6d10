#pragma once

#include "nshtrainer/callbacks/distributed_prediction_writer.hpp"
#include "nshtrainer/trainer/trainer.hpp"

namespace nt {

/// Predicts into files instead of memory. For this call alone, a new writer takes the place of any
/// `DistributedPredictionWriter` that the trainer has.
NT_API DistributedPredictionResult distributed_predict(
    Trainer& trainer, Model& model, Data data = {},
    const DistributedPredictionWriterConfig& config = {}, EntryOptions options = {});

}  // namespace nt
