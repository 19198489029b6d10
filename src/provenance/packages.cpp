#include "nshtrainer/provenance/packages.hpp"

#include <fstream>

#include "provenance/parsing.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

// `2.13.0+cu130` gives `2.13.0`, and `1.2rc1` gives `1.2`.
std::string release_numbers(const std::string& version) {
  auto numbers = parsing::split(version.substr(0, version.find_first_not_of("0123456789.")), '.');
  if (numbers.empty()) return version;
  std::string release = numbers[0];
  for (size_t i = 1; i < std::min<size_t>(numbers.size(), 3); ++i) release += '.' + numbers[i];
  return release;
}

// The URL in `name @ url ; marker` may hold a password or a token anywhere.
std::string without_url(const std::string& requirement) {
  const size_t at = requirement.find('@');
  if (at == std::string::npos) return requirement;
  const size_t marker = std::min(requirement.find(" ;", at), requirement.size());
  return parsing::trimmed(requirement.substr(0, at)) + requirement.substr(marker);
}

// The headers end at the first empty line, and an indented line continues the one before it.
EnvironmentPackageConfig read_package(const fs::path& metadata) {
  EnvironmentPackageConfig package;
  package.requirements.emplace();
  std::ifstream file(metadata);
  for (std::string line; std::getline(file, line) && !line.empty() && line != "\r";) {
    const size_t colon = line.find(':');
    if (colon == std::string::npos) continue;
    const std::string_view key(line.data(), colon);
    const std::string text = parsing::trimmed(std::string_view(line).substr(colon + 1));
    if (key == "Name") package.name = text;
    if (key == "Version") package.version = release_numbers(text);
    if (key == "Summary") package.summary = text;
    if (key == "Author") package.author = text;
    if (key == "License" || key == "License-Expression") package.license = text;
    if (key == "Requires-Dist") package.requirements->push_back(without_url(text));
  }
  return package;
}

std::optional<fs::path> metadata_file_of(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  if (path.extension() == ".dist-info") return path / "METADATA";
  std::error_code ignored;
  if (path.extension() == ".egg-info")
    return entry.is_directory(ignored) ? path / "PKG-INFO" : path;
  return std::nullopt;
}

}  // namespace

Packages find_python_packages(const std::vector<fs::path>& search_path) {
  Packages packages;
  for (const fs::path& folder : search_path) {
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored)) {
      const auto metadata = metadata_file_of(entry);
      if (!metadata) continue;
      EnvironmentPackageConfig package = read_package(*metadata);
      package.path = entry.path().parent_path();
      if (const auto name = package.name) packages.emplace(*name, std::move(package));
    }
  }
  return packages;
}

}  // namespace nt
