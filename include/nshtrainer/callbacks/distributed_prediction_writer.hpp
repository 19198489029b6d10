#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "nshtrainer/callbacks/config.hpp"
#include "nshtrainer/callbacks/prediction_samples.hpp"
#include "nshtrainer/callbacks/prediction_writer.hpp"

namespace nt {

/// Saves predictions to files as they are made.
struct NT_API DistributedPredictionWriterConfig {
  std::optional<std::filesystem::path> dirpath;
  bool move_to_cpu_on_save = true;
  bool save_raw = true;
  bool save_processed = true;

  static constexpr CallbackMetadata metadata{.enabled_for_barebones = true};

  /// Builds the callback.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<DistributedPredictionWriterConfig>& f);
};

/// Saves each batch whole and each sample by itself, in files that `torch.load` opens. It refuses a
/// folder that holds earlier predictions, which would be mixed with the new ones.
class NT_API DistributedPredictionWriter : public BasePredictionWriter {
 public:
  explicit DistributedPredictionWriter(DistributedPredictionWriterConfig config = {})
      : config_(std::move(config)) {}

  /// What is saved.
  const DistributedPredictionWriterConfig& config() const { return config_; }
  /// Where a run's files go.
  DistributedPredictionResult result(const Run& run) const;
  /// Saves a batch that is already a tree. `split` gives its samples, if they are wanted.
  void write(const Run& run, const Value& batch, const Value& prediction,
             const BatchPosition& position, const std::function<List()>& split) const;

  void on_predict_start(Run& run) override;
  void write_on_batch_end(Run& run, const Value& prediction, const Batch& batch,
                          const BatchPosition& position) override;

 protected:
  /// A batch as a tree. Override it for a type other than `Example`, a tensor, or a vector or map
  /// of tensors.
  virtual Value batch_as_tree(const Batch& batch) const;
  /// A dict with an `index` for each sample. Override it for leaves that have no row per sample.
  virtual List split(const Value& batch, const Value& prediction,
                     const std::vector<int64_t>& indices) const {
    return split_batched_predictions(batch, prediction, indices);
  }

 private:
  void save(const Value& tree, const std::filesystem::path& path) const;

  DistributedPredictionWriterConfig config_;
};

}  // namespace nt
