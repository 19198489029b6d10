#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A span of time in seconds; any `std::chrono` duration converts to it.
using Duration = std::chrono::duration<double>;

/// The clock behind every timer.
using Clock = std::chrono::steady_clock;

/// The duration in ISO 8601, such as `PT1.5S`.
NT_API std::string format_duration(Duration duration);

/// Reads ISO 8601 (`P1DT2H`), `DD:HH:MM:SS` or `HH:MM:SS`; gives nothing for other text.
NT_API std::optional<Duration> parse_duration(std::string_view text);

}  // namespace nt
