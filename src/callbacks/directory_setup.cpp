#include "nshtrainer/callbacks/directory_setup.hpp"

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"
#include "provenance/parsing.hpp"

namespace nt {

// The link is a convenience, so failing to make it never stops a run.
void DirectorySetupCallback::setup(Run& run, Entry) {
  namespace fs = std::filesystem;
  const auto launch = parsing::variable("NSHRUNNER_SESSION_DIR");
  if (!run.is_global_zero() || !launch || !parsing::variable("NSHRUNNER_SESSION_ID")) return;
  const fs::path link = run.settings().folder / "nshrunner";
  try {
    if (!fs::is_directory(*launch) || (fs::exists(link) && fs::equivalent(link, *launch))) return;
    if (fs::is_symlink(link)) {
      warn(concat(link.string(), " led to ", fs::read_symlink(link).string(), "; replacing it"));
      fs::remove(link);
    }
    fs::create_directories(link.parent_path());
    fs::create_directory_symlink(fs::absolute(*launch), link);
  } catch (const fs::filesystem_error& error) {
    warn(concat("cannot link ", link.string(), " to ", *launch, ": ", error.code().message()));
  }
}

std::shared_ptr<Callback> DirectorySetupCallbackConfig::create(const RunSettings&) const {
  if (!enabled || !create_symlink_to_nshrunner_root) return nullptr;
  return std::make_shared<DirectorySetupCallback>();
}

void DirectorySetupCallbackConfig::describe(Fields<DirectorySetupCallbackConfig>& f) {
  using T = DirectorySetupCallbackConfig;
  f.tag("directory_setup");
  f.doc("Prepares the run's folder.");
  f.add("enabled", &T::enabled, "Whether it is prepared.");
  f.add("create_symlink_to_nshrunner_root", &T::create_symlink_to_nshrunner_root,
        "Under nshrunner, link `nshrunner` in it to the launch's folder.");
}

}  // namespace nt
