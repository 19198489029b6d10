#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <typeinfo>
#include <vector>

#include "nshtrainer/config/fields.hpp"
#include "nshtrainer/provenance/cluster.hpp"
#include "nshtrainer/provenance/git.hpp"
#include "nshtrainer/provenance/machine.hpp"
#include "nshtrainer/provenance/packages.hpp"

namespace nt {

/// Where a class comes from.
struct NT_API EnvironmentClassInformationConfig {
  std::optional<std::string> name;
  std::optional<std::string> module;
  std::optional<std::string> full_name;
  std::optional<std::filesystem::path> file_path;
  std::optional<std::filesystem::path> source_file_path;

  static void describe(Fields<EnvironmentClassInformationConfig>& f);
};

/// nshrunner's copy of the code.
struct NT_API EnvironmentSnapshotConfig {
  std::optional<std::filesystem::path> snapshot_dir;
  std::optional<std::vector<std::string>> modules;

  static void describe(Fields<EnvironmentSnapshotConfig>& f);
};

/// Where, and with what code, a run took place.
struct NT_API EnvironmentConfig {
  std::optional<std::filesystem::path> cwd;
  std::optional<EnvironmentSnapshotConfig> snapshot;
  std::optional<std::filesystem::path> python_executable;
  std::optional<std::vector<std::filesystem::path>> python_path;
  std::optional<std::string> python_version;
  std::optional<Packages> python_packages;
  std::optional<EnvironmentClassInformationConfig> config;
  std::optional<EnvironmentClassInformationConfig> model;
  std::optional<EnvironmentClassInformationConfig> datamodule;
  std::optional<EnvironmentLinuxEnvironmentConfig>
      operating_system;  // `linux` is a macro in GNU C++.
  std::optional<EnvironmentHardwareConfig> hardware;
  std::optional<EnvironmentSLURMInformationConfig> slurm;
  std::optional<EnvironmentLSFInformationConfig> lsf;
  std::optional<std::filesystem::path> base_dir;
  std::optional<std::filesystem::path> log_dir;
  std::optional<std::filesystem::path> checkpoint_dir;
  std::optional<std::filesystem::path> stdio_dir;
  std::optional<int64_t> seed;
  std::optional<bool> seed_workers;
  std::optional<GitRepositoryConfig> git;

  static void describe(Fields<EnvironmentConfig>& f);
};

/// Describes this process, and names the subfolders of `run_folder` without creating them. The
/// classes and the Python fields are left to the caller. What cannot be found out stays empty.
NT_API EnvironmentConfig
capture_environment(const std::optional<std::filesystem::path>& run_folder = std::nullopt);

/// Describes a C++ class, as in `describe_class(typeid(model))`.
NT_API EnvironmentClassInformationConfig describe_class(const std::type_info& type);

}  // namespace nt
