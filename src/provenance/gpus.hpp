#pragma once

#include "nshtrainer/provenance/machine.hpp"

namespace nt {

/// Fills in the CUDA versions and the GPUs, without creating a context on any of them.
void add_gpus(EnvironmentHardwareConfig& hardware);

}  // namespace nt
