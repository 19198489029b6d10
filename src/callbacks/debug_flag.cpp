#include "nshtrainer/callbacks/debug_flag.hpp"

#include "nshtrainer/core/run.hpp"

namespace nt {

void DebugFlagCallback::setup(Run& run, Entry) {
  if (run.settings().fast_dev_run) run.debug() = true;
}

void DebugFlagCallback::on_sanity_check_start(Run& run) {
  if (!std::exchange(run.debug(), true)) raised_ = true;
}

void DebugFlagCallback::restore(Run& run) {
  if (std::exchange(raised_, false)) run.debug() = false;
}

std::shared_ptr<Callback> DebugFlagCallbackConfig::create(const RunSettings&) const {
  return enabled ? std::make_shared<DebugFlagCallback>() : nullptr;
}

void DebugFlagCallbackConfig::describe(Fields<DebugFlagCallbackConfig>& f) {
  f.tag("debug_flag");
  f.doc("Turns the trainer's `debug` flag on under `fast_dev_run`, and during the sanity check.");
  f.add("enabled", &DebugFlagCallbackConfig::enabled, "Whether the flag is set.");
}

}  // namespace nt
