#pragma once

#include <filesystem>

namespace nt {

/// Puts a file, or the names in a folder, on disk. Not every file system or folder allows it.
void sync_if_possible(const std::filesystem::path& path);

}  // namespace nt
