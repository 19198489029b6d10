#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "nshtrainer/core/state.hpp"

namespace nt {

/// Splits a leaf that only the caller understands into a number of rows.
using LeafSplitter = std::function<List(const Value& leaf, size_t count)>;

/// `count` trees like this one, each with a copy of one row of every tensor and one item of every
/// list of numbers or strings. Throws a UsageError for a leaf that has another length, or none.
NT_API List split_rows(const Value& tree, size_t count, const LeafSplitter& split_object = {});

/// `{index, batch, prediction}` for each sample of a batch.
NT_API List split_batched_predictions(const Value& batch, const Value& prediction,
                                      const std::vector<int64_t>& indices,
                                      const LeafSplitter& split_object = {});

/// The samples in a folder of processed predictions, in the order of their dataset indices.
class NT_API DistributedPredictionReader {
 public:
  /// Lists the files, and reads none; throws an IoError if there is no such folder.
  explicit DistributedPredictionReader(const std::filesystem::path& folder);

  /// The number of samples.
  size_t size() const { return files_.size(); }
  /// Reads a sample.
  Value operator[](size_t position) const;
  /// The samples' files.
  const std::vector<std::filesystem::path>& files() const { return files_; }

 private:
  std::vector<std::filesystem::path> files_;
};

/// Where a `DistributedPredictionWriter` has put its files.
struct NT_API DistributedPredictionResult {
  std::filesystem::path root_dir;

  /// The folder of a loader's whole batches.
  std::filesystem::path raw_dir(int64_t loader = 0) const;
  /// The folder of a loader's single samples.
  std::filesystem::path processed_dir(int64_t loader = 0) const;
  /// A reader of those samples.
  DistributedPredictionReader processed_reader(int64_t loader = 0) const {
    return DistributedPredictionReader(processed_dir(loader));
  }
};

}  // namespace nt
