#include "nshtrainer/checkpoint/metadata.hpp"

#include <ctime>
#include <iomanip>

#include "checkpoint/sidecar.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

void CheckpointMetadata::describe(Fields<CheckpointMetadata>& f) {
  using Self = CheckpointMetadata;
  f.doc("What is known of a checkpoint without opening it.");
  f.add("checkpoint_path", &Self::checkpoint_path, "The file, relative to its metadata.")
      .required();
  f.add("checkpoint_filename", &Self::checkpoint_filename, "The file's name.").required();
  f.add("checkpoint_checksum", &Self::checkpoint_checksum, "The file's SHA-256 in hex.");
  f.add("run_id", &Self::run_id, "The run's id.");
  f.add("name", &Self::name, "The run's full name.");
  f.add("project", &Self::project, "The run's project.");
  f.add("kept_by", &Self::kept_by, "The `ModelCheckpoint` that may prune it, if any.");
  f.add("checkpoint_timestamp", &Self::checkpoint_timestamp, "When it was saved, in local time.")
      .required();
  f.add("start_timestamp", &Self::start_timestamp, "When training started, in local time.");
  f.add("unix_time", &Self::unix_time, "When it was saved, in seconds since 1970 in UTC.");
  f.add("epoch", &Self::epoch, "The epoch, from 0.");
  f.add("global_step", &Self::global_step, "The optimizer steps taken.");
  f.add("training_time", &Self::training_time, "The time spent training.");
  f.add("metrics", &Self::metrics, "The latest logged values.");
  f.add("environment", &Self::environment, "Where the run took place.");
  f.add("hparams", &Self::hparams, "The trainer's and the model's configs.");
}

CheckpointMetadata CheckpointMetadata::from_file(const std::filesystem::path& path) {
  return sidecar::decode(read_json_file(path), path);
}

CheckpointMetadata CheckpointMetadata::from_ckpt_path(const std::filesystem::path& checkpoint) {
  return from_file(sidecar::current_file(checkpoint));
}

std::optional<double> CheckpointMetadata::metric(const std::string& key) const {
  const Value* value = metrics.find(key);
  if (value == nullptr || !value->is_number()) return std::nullopt;
  return value->as_double();
}

std::filesystem::path metadata_path(const std::filesystem::path& checkpoint) {
  return std::filesystem::path(checkpoint).replace_extension(sidecar::kSuffix);
}

std::string format_timestamp(std::chrono::system_clock::time_point time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const std::time_t seconds = std::chrono::system_clock::to_time_t(whole);
  std::tm local{};
  ::localtime_r(&seconds, &local);
  return concat(std::put_time(&local, "%FT%T."), std::setfill('0'), std::setw(6),
                (time - whole) / std::chrono::microseconds(1));
}

}  // namespace nt
