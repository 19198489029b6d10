#include "trainer/fetcher.hpp"

#include "nshtrainer/core/data_wait.hpp"
#include "nshtrainer/profilers/profiler.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

Fetcher::Fetcher(DataLoader& loader, std::optional<int64_t> limit, const Pass& pass,
                 size_t look_ahead)
    : loader_(loader),
      size_(loader.size_of(pass.shard)),
      limit_(limit),
      position_(pass.skip),
      look_ahead_(look_ahead) {
  const DataWait waiting;
  stream_ = loader.iterate(pass);
  read_ahead();
}

void Fetcher::read_ahead() {
  while (ahead_.size() < look_ahead_ && !found_end_) {
    const int64_t read = position_ + std::ssize(ahead_);
    if (limit_ && read >= *limit_) return;
    Value state = loader_.state_dict();
    if (std::optional<Batch> batch = stream_->next()) {
      ahead_.push_back({std::move(*batch), std::move(state)});
    } else {
      found_end_ = read;
      end_at(read);
    }
  }
}

std::optional<Batch> Fetcher::next() {
  if (done()) return std::nullopt;
  const Profiled profiled("load_batch");
  const DataWait waiting;
  std::optional<Batch> batch;
  if (ahead_.empty()) {
    batch = stream_->next();
  } else {
    batch = std::move(ahead_.front().batch);
    ahead_.pop_front();
  }
  ended_ = !batch;
  position_ += batch.has_value();
  read_ahead();
  return batch;
}

// A `for` loop would run the stream to its end, and samplers and stateful loaders rely on that.
void Fetcher::finish() {
  if (position_ != size_ || !stream_->next()) return;
  warn(concat("a loader has more batches than its length of ", *size_, "; the rest are unused"));
}

Value Fetcher::loader_state() const {
  return ahead_.empty() ? loader_.state_dict() : ahead_.front().state_before;
}

}  // namespace nt
