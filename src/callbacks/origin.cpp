#include "nshtrainer/callbacks/origin.hpp"

namespace nt {
namespace {

// As a pointer's deleter it lives as long as the callback, whose class need not know of it.
struct OriginKeeper {
  std::shared_ptr<Callback> callback;
  CallbackOrigin origin;

  void operator()(Callback*) { callback.reset(); }
};

}  // namespace

std::vector<CallbackWithMetadata> with_origin(std::vector<CallbackWithMetadata> built,
                                              const Value& config, const RunSettings& settings) {
  for (size_t i = 0; i < built.size(); ++i) {
    std::shared_ptr<Callback>& callback = built[i].callback;
    callback = {callback.get(), OriginKeeper{callback, {config, settings, i}}};
  }
  return built;
}

const CallbackOrigin* origin_of(const std::shared_ptr<Callback>& callback) {
  const auto* keeper = std::get_deleter<OriginKeeper>(callback);
  return keeper != nullptr ? &keeper->origin : nullptr;
}

}  // namespace nt
