#include "nshtrainer/checkpoint/weights.hpp"

#include "nshtrainer/checkpoint/files.hpp"
#include "nshtrainer/checkpoint/store.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void save_state_dict(const torch::nn::Module& module, const std::filesystem::path& path) {
  CheckpointStore(std::make_shared<CheckpointIO>()).save(state_dict(module), {{path}});
}

void load_state_dict(torch::nn::Module& module, const std::filesystem::path& path, bool strict) {
  const Value state = load_checkpoint(path).state;
  const Value* nested = state.find("state_dict");
  const Value& weights = nested != nullptr && nested->is_dict() ? *nested : state;
  if (!weights.is_dict()) {
    throw UsageError(concat(path.string(), " holds ", weights.summary(),
                            ", not weights; save model.state_dict() instead"));
  }
  for (const auto& [key, item] : weights.as_dict()) {
    if (const auto* object = item.get_if<SkippedObject>()) {
      warn(concat(path.string(), ": skipped ", key.summary(), ", which needs ", object->type));
    }
  }
  load_state_dict(module, weights.as_dict(), strict);
}

}  // namespace nt
