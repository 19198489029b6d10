#include "nshtrainer/trainer/directory.hpp"

#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {

namespace fs = std::filesystem;

fs::path DirectoryConfig::run_folder(std::string_view id) const {
  return user_path(project_root.value_or("")) / logdir_basename / safe_file_name(id);
}

fs::path DirectoryConfig::resolve_run_root_directory(std::string_view id) const {
  const fs::path folder = ensure_folder(run_folder(id));
  const fs::path ignore = folder.parent_path() / ".gitignore";
  // With no folder of its own for the logs, this would hide the user's project from git.
  const bool is_project =
      fs::equivalent(folder.parent_path(), user_path(project_root.value_or("")));
  if (!is_project && !fs::exists(ignore)) write_file(ignore, "*\n");
  return folder;
}

fs::path DirectoryConfig::resolve_subdirectory(std::string_view id, std::string_view name) const {
  return ensure_folder(resolve_run_root_directory(id) / name);
}

void DirectoryConfig::describe(Fields<DirectoryConfig>& f) {
  using T = DirectoryConfig;
  f.doc("Where runs keep their files.");
  f.add("project_root", &T::project_root, "The project's folder; by default the working one.");
  f.add("logdir_basename", &T::logdir_basename, "The folder in it that holds one folder per run.");
  f.add("setup_callback", &T::setup_callback, "Prepares a run's folder.");
}

}  // namespace nt
