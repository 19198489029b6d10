#pragma once

#include <string>
#include <string_view>

namespace nt::pickle {

/// The text with each byte that is not UTF-8 as a lone surrogate, which is how Python holds such
/// file names. One raw byte would make the whole file unreadable there.
std::string escape_stray_bytes(std::string_view text);

/// Undoes `escape_stray_bytes`.
std::string restore_stray_bytes(std::string_view text);

}  // namespace nt::pickle
