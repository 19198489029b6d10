#include "nshtrainer/profilers/config.hpp"

#include "nshtrainer/profilers/pytorch.hpp"
#include "nshtrainer/profilers/timing.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {

Registry& ProfilerConfigBase::registry() {
  static Registry registry(
      "profiler",
      ProfilerConfig::add_to<SimpleProfilerConfig, AdvancedProfilerConfig, PyTorchProfilerConfig>);
  return registry;
}

ProfileOutput profile_output(const std::optional<std::filesystem::path>& dirpath,
                             const std::optional<std::string>& filename,
                             const RunSettings& settings) {
  return {user_path(dirpath.value_or(settings.folder / "profile")),
          filename.value_or(settings.id + "_profile")};
}

}  // namespace nt
