#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "nshtrainer/config/fields.hpp"

namespace nt {

/// The git repository that a run started in.
struct NT_API GitRepositoryConfig {
  std::optional<bool> is_git_repo;
  std::optional<std::string> branch;
  std::optional<std::string> commit_hash;
  std::optional<std::string> commit_message;
  std::optional<std::string> author;
  std::optional<std::string> commit_date;
  std::optional<std::string> remote_url;
  std::optional<bool> is_dirty;

  static void describe(Fields<GitRepositoryConfig>& f);
};

/// How long start-up waits for git to compare the files, which a large repository makes slow.
inline constexpr std::chrono::milliseconds kDirtyCheckLimit{70};

/// Describes the repository at or above `folder`. `is_dirty` stays empty past the limit.
NT_API GitRepositoryConfig capture_git(const std::filesystem::path& folder,
                                       Duration dirty_check_limit = kDirtyCheckLimit);

/// A remote's URL without anything that could be a password or a token.
NT_API std::string without_credentials(std::string_view url);

}  // namespace nt
