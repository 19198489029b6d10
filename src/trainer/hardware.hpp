#pragma once

#include "nshtrainer/trainer/config.hpp"

namespace nt {

/// The devices on this machine that a config asks for.
class DeviceChoice {
 public:
  /// Throws a UsageError if the machine lacks them.
  explicit DeviceChoice(const TrainerConfig& config);

  /// How many the config names, if it does.
  std::optional<int64_t> count() const { return count_; }
  /// How many of that type the machine has.
  int64_t available() const { return available_; }
  /// The device of one of this machine's ranks.
  c10::Device device(int64_t local_rank) const;

 private:
  c10::DeviceType type_;
  int64_t available_;
  std::optional<int64_t> count_;
  std::vector<int64_t> indices_;
};

/// Applies the config's process-wide settings for kernels.
void configure_kernels(const TrainerConfig& config);

}  // namespace nt
