#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "nshtrainer/core/loader.hpp"

namespace nt {

/// Batches from a function, which may never run out, such as draws from a replay buffer. On several
/// ranks, each one's function must give data of its own.
class NT_API StreamLoader : public DataLoader {
 public:
  /// Gives the next batch, or nothing at the end of a pass.
  using Next = std::function<std::optional<Batch>()>;

  /// `start` is called for each pass. `batches` is the length of a pass, if that is known.
  explicit StreamLoader(std::function<Next()> start, std::optional<int64_t> batches = std::nullopt)
      : start_(std::move(start)), batches_(batches) {}

  /// A loader that calls `make` for each batch, without end.
  template <class Make>
  static StreamLoader endless(Make make) {
    return StreamLoader([shared = std::make_shared<Make>(std::move(make))]() -> Next {
      return [shared] { return Batch((*shared)()); };
    });
  }

  std::optional<int64_t> size() const override { return batches_; }
  bool size_is_exact() const override { return false; }
  std::unique_ptr<BatchStream> iterate(const Pass& pass) override;
  std::string resume_caveat() const override { return "the stream is replayed up to its position"; }

 private:
  std::function<Next()> start_;
  std::optional<int64_t> batches_;
};

}  // namespace nt
