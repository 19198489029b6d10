#pragma once

#include "nshtrainer/core/loader.hpp"

namespace nt {

/// One pass over a loader, up to a limit, that knows when it has given the last batch.
class Fetcher {
 public:
  /// With `look_ahead`, a loader that has no length is read one batch early to find its end.
  Fetcher(DataLoader& loader, std::optional<int64_t> limit, const Pass& pass, bool look_ahead);

  /// The next batch, or nothing at the end.
  std::optional<Batch> next();
  /// Lets a loader whose every batch has been given see the end of the pass.
  void finish();
  /// Whether the pass is known to have no more batches.
  bool done() const { return done_; }
  /// The dataset indices of the batch last given, without `look_ahead`.
  std::vector<int64_t> indices() const { return stream_->indices(); }
  /// The loader's state as of the batches given, whatever has been read early.
  Value loader_state() const { return ahead_ ? state_before_ahead_ : loader_.state_dict(); }

 private:
  void read_ahead();

  DataLoader& loader_;
  std::optional<int64_t> size_;
  std::optional<int64_t> limit_;
  int64_t position_;
  bool done_;
  std::unique_ptr<BatchStream> stream_;
  std::optional<Batch> ahead_;
  Value state_before_ahead_;
};

}  // namespace nt
