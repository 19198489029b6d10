#pragma once

#include <filesystem>
#include <string_view>

#include "nshtrainer/support/text.hpp"

namespace nt {

/// An unused name in the folder, for the records that a resumed run takes out of a log.
inline std::filesystem::path superseded_path(const std::filesystem::path& folder,
                                             std::string_view extension) {
  for (int n = 1;; ++n) {
    std::filesystem::path path = folder / concat("superseded-", n, extension);
    if (!std::filesystem::exists(path)) return path;
  }
}

}  // namespace nt
