#pragma once

#include <filesystem>
#include <memory>

#include "nshtrainer/checkpoint/store.hpp"

namespace nt {

/// The version of the checkpoints that this library writes. It reads every earlier one.
inline constexpr int64_t kCheckpointFormat = 1;

/// How callbacks save the run that they are in; see `Run::checkpoints`.
class NT_API Checkpoints : public std::enable_shared_from_this<Checkpoints> {
 public:
  virtual ~Checkpoints() = default;

  /// Asks for a checkpoint. Those asked for in one hook are written once, in the background.
  virtual void request(Destination destination, bool weights_only) = 0;
  /// Links and prunes for a checkpoint that a killed process wrote, at once.
  virtual void complete(Destination destination) = 0;
  /// Returns once every checkpoint asked for is complete.
  virtual void wait() = 0;
  /// Waits for the checkpoints that are being written, and announces them. Requests still wait.
  virtual void finish_earlier() = 0;
  /// Carries out the requests, and announces finished checkpoints; the trainer calls it.
  virtual void settle() = 0;

  /// Whether a file has this name, or a checkpoint that is not yet written will; for rank 0.
  virtual bool is_taken(const std::filesystem::path& path) const = 0;
  /// The counters and metrics that a checkpoint taken now would have in its metadata.
  virtual CheckpointMetadata describe() const = 0;
  /// The checkpoint that the entry point loaded, if any.
  virtual std::optional<std::filesystem::path> source() const = 0;
  /// Whether the run is set up and restored, so that there is something to save.
  virtual bool ready() const = 0;
  /// Whether training has made a parameter infinite or NaN.
  virtual bool diverged() const = 0;
};

}  // namespace nt
