#pragma once

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// How a config built a callback, which is enough to build another like it.
struct CallbackOrigin {
  Value config;
  RunSettings settings;
  /// Its place among the callbacks that the config builds.
  size_t index = 0;
};

/// The callbacks that a config has built, as pointers that `origin_of` can answer for.
NT_API std::vector<CallbackWithMetadata> with_origin(std::vector<CallbackWithMetadata> built,
                                                     const Value& config,
                                                     const RunSettings& settings);

/// The origin of such a callback, or else null.
NT_API const CallbackOrigin* origin_of(const std::shared_ptr<Callback>& callback);

}  // namespace nt
