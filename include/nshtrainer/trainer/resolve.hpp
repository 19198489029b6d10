#pragma once

#include "nshtrainer/trainer/config.hpp"

namespace nt {

/// The config after validation, with an id, and with Lightning's keywords merged into its fields.
NT_API TrainerConfig resolve_config(const TrainerConfig& config);

/// What factories may know of a resolved config.
NT_API RunSettings resolve_settings(const TrainerConfig& config);

/// The limits and intervals that a resolved config asks for.
NT_API Schedule resolve_schedule(const TrainerConfig& config);

}  // namespace nt
