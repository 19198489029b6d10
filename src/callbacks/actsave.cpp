#include "nshtrainer/callbacks/actsave.hpp"

#include "nshtrainer/support/error.hpp"

namespace nt {

std::shared_ptr<Callback> ActSaveConfig::create(const RunSettings&) const {
  if (!enabled) return nullptr;
  throw UsageError("the act_save callback needs Python's nshutils; in a C++ program, disable it");
}

void ActSaveConfig::describe(Fields<ActSaveConfig>& f) {
  f.tag("act_save");
  f.doc("Saves what the model hands to `nshutils.ActSave`; only from Python.");
  f.add("enabled", &ActSaveConfig::enabled, "Whether activations are saved.");
  f.add("save_dir", &ActSaveConfig::save_dir, "By default, `activation` in the run's folder.");
}

}  // namespace nt
