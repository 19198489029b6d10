#pragma once

#include <deque>

#include "nshtrainer/core/loader.hpp"

namespace nt {

/// One pass over a loader, up to a limit, that knows when it has given the last batch.
class Fetcher {
 public:
  /// It reads `look_ahead` batches early, to find the end of a loader whose length is unknown.
  Fetcher(DataLoader& loader, std::optional<int64_t> limit, const Pass& pass,
          size_t look_ahead = 0);

  /// The next batch, or nothing at the end.
  std::optional<Batch> next();
  /// Lets a loader whose every batch has been given see the end of the pass.
  void finish();
  /// Whether the pass is known to have no more batches.
  bool done() const { return ended_ || (limit_ && position_ >= *limit_); }
  /// The length of the pass, once reading ahead has come to the loader's end.
  std::optional<int64_t> found_end() const { return found_end_; }
  /// Ends the pass after this many batches, if it would be longer.
  void end_at(int64_t batches) { limit_ = std::min(batches, limit_.value_or(batches)); }
  /// The dataset indices of the batch last given, without `look_ahead`.
  std::vector<int64_t> indices() const { return stream_->indices(); }
  /// The loader's state as of the batches given, whatever has been read early.
  Value loader_state() const;

 private:
  struct Early {
    Batch batch;
    Value state_before;
  };

  void read_ahead();

  DataLoader& loader_;
  std::optional<int64_t> size_;
  std::optional<int64_t> limit_;
  int64_t position_;
  size_t look_ahead_;
  bool ended_ = false;
  std::optional<int64_t> found_end_;
  std::unique_ptr<BatchStream> stream_;
  std::deque<Early> ahead_;
};

}  // namespace nt
