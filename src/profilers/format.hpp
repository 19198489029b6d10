#pragma once

#include "nshtrainer/support/duration.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

/// A time in the unit that suits it, padded so that a column's decimal points line up.
inline std::string format_span(Duration span) {
  const double seconds = span.count();
  if (seconds >= 1) return format_number(seconds, ".2f") + "  s";
  if (seconds >= 1e-3) return format_number(seconds * 1e3, ".2f") + " ms";
  return format_number(seconds * 1e6, ".2f") + " us";
}

/// One time as a percentage of another.
inline std::string format_share(Duration part, Duration whole) {
  return format_number(whole.count() > 0 ? 100 * (part / whole) : 0, ".1f") + '%';
}

}  // namespace nt
