#include "nshtrainer/data/stream_loader.hpp"

namespace nt {
namespace {

class FunctionStream final : public BatchStream {
 public:
  explicit FunctionStream(StreamLoader::Next next) : next_(std::move(next)) {}
  std::optional<Batch> next() override { return next_(); }

 private:
  StreamLoader::Next next_;
};

}  // namespace

std::unique_ptr<BatchStream> StreamLoader::iterate(const Pass& pass) {
  auto stream = std::make_unique<FunctionStream>(start_());
  for (int64_t skipped = 0; skipped < pass.skip && stream->next();) ++skipped;
  return stream;
}

}  // namespace nt
