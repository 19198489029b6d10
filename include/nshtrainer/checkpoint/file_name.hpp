#pragma once

#include <string>

#include "nshtrainer/config/value.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// Fills a Python-style pattern such as `{epoch:02d}-{val/loss:.2f}`, to give one path component.
/// With `label`, each value follows its key and `=`. An unknown key gives a warning and no text;
/// a malformed pattern is a UsageError.
NT_API std::string format_file_name(std::string_view pattern, const Dict& values,
                                    bool label = false);

/// Whole seconds as `1d_2h_3m_4s`, without the parts that are zero.
NT_API std::string format_duration_for_name(Duration duration);

}  // namespace nt
