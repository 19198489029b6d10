#pragma once

#include "nshtrainer/trainer/config.hpp"

namespace nt {

/// The device that the config asks for; throws a UsageError if it is absent or unsupported.
c10::Device select_device(const TrainerConfig& config);

/// Applies the settings that torch keeps for the whole process.
void configure_kernels(const TrainerConfig& config);

}  // namespace nt
