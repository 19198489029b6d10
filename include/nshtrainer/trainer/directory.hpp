#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "nshtrainer/callbacks/directory_setup.hpp"

namespace nt {

/// Where runs keep their files.
struct NT_API DirectoryConfig {
  std::optional<std::filesystem::path> project_root;
  std::string logdir_basename = "nshtrainer_logs";
  DirectorySetupCallbackConfig setup_callback;

  /// The absolute path of a run's folder.
  std::filesystem::path run_folder(std::string_view id) const;
  /// Creates and returns a run's folder, and keeps git from seeing it.
  std::filesystem::path resolve_run_root_directory(std::string_view id) const;
  /// Creates and returns a folder inside a run's.
  std::filesystem::path resolve_subdirectory(std::string_view id, std::string_view name) const;

  static void describe(Fields<DirectoryConfig>& f);
};

}  // namespace nt
