#pragma once

#include <memory>

#include "nshtrainer/data/stream_loader.hpp"

namespace nt {

/// Adapts what `torch::data::make_data_loader` returns. That does not know its length, so give
/// `batches` to get time estimates and fractional limits.
template <class Loader>
StreamLoader from_torch_loader(std::unique_ptr<Loader> loader,
                               std::optional<int64_t> batches = std::nullopt) {
  using Iterator = decltype(loader->begin());
  struct Cursor {
    std::unique_ptr<Loader> loader;
    std::optional<Iterator> position;
    bool at_used_batch = false;

    std::optional<Batch> next() {
      if (std::exchange(at_used_batch, false)) ++*position;
      if (*position == loader->end()) return std::nullopt;
      at_used_batch = true;
      return Batch(std::move(**position));
    }

    void restart() {
      // The loader refuses a new pass while its workers hold batches of the last one.
      while (position && loader->options().workers > 0 && next()) {
      }
      position = loader->begin();
      at_used_batch = false;
    }
  };
  auto cursor = std::make_shared<Cursor>(Cursor{std::move(loader)});
  return StreamLoader(
      [cursor]() -> StreamLoader::Next {
        cursor->restart();
        return [cursor] { return cursor->next(); };
      },
      batches);
}

}  // namespace nt
