#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// An installed Python distribution.
struct NT_API EnvironmentPackageConfig {
  std::optional<std::string> name;
  std::optional<std::string> version;
  std::optional<std::filesystem::path> path;
  std::optional<std::string> summary;
  std::optional<std::string> author;
  std::optional<std::string> license;
  std::optional<std::vector<std::string>> requirements;

  static void describe(Fields<EnvironmentPackageConfig>& f);
};

/// Distributions by name.
using Packages = std::map<std::string, EnvironmentPackageConfig>;

/// The distributions in the folders of a Python search path, where the first of a name wins.
/// It reads only their headers, in a fraction of the time that `importlib.metadata` takes.
NT_API Packages find_python_packages(const std::vector<std::filesystem::path>& search_path);

}  // namespace nt
