#include "trainer/fetcher.hpp"

#include "nshtrainer/core/data_wait.hpp"
#include "nshtrainer/profilers/profiler.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

Fetcher::Fetcher(DataLoader& loader, std::optional<int64_t> limit, const Pass& pass,
                 bool look_ahead)
    : loader_(loader),
      size_(loader.size()),
      limit_(limit),
      position_(pass.skip),
      done_(limit && position_ >= *limit) {
  const DataWait waiting;
  stream_ = loader.iterate(pass);
  if (look_ahead && !size_ && !done_) read_ahead();
}

void Fetcher::read_ahead() {
  state_before_ahead_ = loader_.state_dict();
  ahead_ = stream_->next();
  done_ = !ahead_;
}

std::optional<Batch> Fetcher::next() {
  if (done_) return std::nullopt;
  const Profiled profiled("load_batch");
  const DataWait waiting;
  const bool looks_ahead = ahead_.has_value();
  std::optional<Batch> batch = looks_ahead ? std::exchange(ahead_, std::nullopt) : stream_->next();
  done_ = !batch || ++position_ == limit_;
  if (looks_ahead && !done_) read_ahead();
  return batch;
}

// A `for` loop would run the stream to its end, and samplers and stateful loaders rely on that.
void Fetcher::finish() {
  if (position_ != size_ || !stream_->next()) return;
  warn(concat("a loader has more batches than its length of ", *size_, "; the rest are unused"));
}

}  // namespace nt
