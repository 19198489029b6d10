#include "nshtrainer/provenance/environment.hpp"

#include <c10/util/Type.h>

#include "provenance/parsing.hpp"

namespace nt {
namespace {

EnvironmentSnapshotConfig capture_snapshot() {
  EnvironmentSnapshotConfig snapshot{.snapshot_dir = parsing::variable("NSHRUNNER_SNAPSHOT_DIR")};
  if (const auto modules = parsing::variable("NSHRUNNER_SNAPSHOT_MODULES")) {
    snapshot.modules = parsing::split(*modules, ',');
  }
  return snapshot;
}

}  // namespace

EnvironmentConfig capture_environment(const std::optional<std::filesystem::path>& run_folder) {
  EnvironmentConfig environment{
      .snapshot = capture_snapshot(),
      .operating_system = capture_linux(),
      .hardware = capture_hardware(),
      .slurm = capture_slurm(),
      .lsf = capture_lsf(),
      .seed = parsing::number(parsing::variable("PL_GLOBAL_SEED")),
  };
  if (const auto flag = parsing::number(parsing::variable("PL_SEED_WORKERS"))) {
    environment.seed_workers = *flag != 0;
  }
  std::error_code error;
  if (const auto folder = std::filesystem::current_path(error); !error) {
    environment.cwd = folder;
    environment.git = capture_git(folder);
  }
  if (run_folder) {
    environment.base_dir = run_folder;
    environment.log_dir = *run_folder / "log";
    environment.checkpoint_dir = *run_folder / "checkpoint";
    environment.stdio_dir = *run_folder / "stdio";
  }
  return environment;
}

EnvironmentClassInformationConfig describe_class(const std::type_info& type) {
  const std::string full_name = c10::demangle(type.name());
  const size_t scope = full_name.rfind("::", full_name.find('<'));
  if (scope == std::string::npos) return {.name = full_name, .full_name = full_name};
  return {.name = full_name.substr(scope + 2),
          .module = full_name.substr(0, scope),
          .full_name = full_name};
}

}  // namespace nt
