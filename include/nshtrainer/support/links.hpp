#pragma once

#include <filesystem>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Atomically makes `link` a relative symbolic link to `target`, or a copy of it on a file system
/// that has no links.
NT_API void symlink_or_copy(const std::filesystem::path& target, const std::filesystem::path& link);

/// Atomically makes `twin` a second name of `file`, or a copy of it where that cannot be done.
NT_API void hard_link_or_copy(const std::filesystem::path& file, const std::filesystem::path& twin);

/// Removes a file or a link, if it exists.
NT_API void remove_file(const std::filesystem::path& path);

/// The absolute path with the links among its folders resolved, but not a link at its end.
NT_API std::filesystem::path in_real_folder(const std::filesystem::path& path);

}  // namespace nt
