#pragma once

#include <filesystem>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A path that a user gave, made absolute, with a leading `~` expanded. Throws a UsageError for a
/// URL such as `s3://bucket/runs`, which would otherwise become a local folder named `s3:`.
NT_API std::filesystem::path user_path(const std::filesystem::path& given);

}  // namespace nt
