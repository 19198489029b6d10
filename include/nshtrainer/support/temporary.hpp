#pragma once

#include <filesystem>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A new hidden name in the folder of `path`, which is created if need be. The name tells which
/// process chose it.
NT_API std::filesystem::path temporary_beside(const std::filesystem::path& path);

/// Whether this very process, and not its parent, chose the name.
NT_API bool is_own_temporary(const std::filesystem::path& path);

/// Removes the temporary files of processes that have ended. Another machine's processes cannot
/// be seen, so their files go once they have been untouched for an hour.
NT_API void remove_stale_temporaries(const std::filesystem::path& folder);

}  // namespace nt
