#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "nshtrainer/provenance/environment.hpp"

namespace nt {

/// What is known of a checkpoint without opening it. It lies beside it, as `NAME.metadata.json`.
struct NT_API CheckpointMetadata {
  std::filesystem::path checkpoint_path;
  std::string checkpoint_filename;
  std::string checkpoint_checksum;
  std::string run_id;
  std::string name;
  std::optional<std::string> project;
  std::optional<std::string> kept_by;
  std::string checkpoint_timestamp;
  std::optional<std::string> start_timestamp;
  std::optional<double> unix_time;
  int64_t epoch = 0;
  int64_t global_step = 0;
  Duration training_time{};
  Dict metrics;
  EnvironmentConfig environment;
  Value hparams;

  /// Reads a metadata file.
  static CheckpointMetadata from_file(const std::filesystem::path& path);
  /// Reads the metadata of a checkpoint, or of the one that a link leads to.
  static CheckpointMetadata from_ckpt_path(const std::filesystem::path& checkpoint);

  /// A metric, if it was logged.
  std::optional<double> metric(const std::string& key) const;

  static void describe(Fields<CheckpointMetadata>& f);
};

/// The checkpoint's path with its last suffix replaced by `.metadata.json`.
NT_API std::filesystem::path metadata_path(const std::filesystem::path& checkpoint);

/// Local time as the metadata holds it, such as `2025-01-31T09:30:00.250000`.
NT_API std::string format_timestamp(
    std::chrono::system_clock::time_point time = std::chrono::system_clock::now());

}  // namespace nt
