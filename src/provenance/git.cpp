#include "nshtrainer/provenance/git.hpp"

#include "nshtrainer/support/subprocess.hpp"
#include "provenance/parsing.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

// The lookups take the same few milliseconds in any repository; this only ends one that hangs.
constexpr std::chrono::seconds kLookupLimit{2};

bool is_in_repository(const fs::path& start) {
  std::error_code ignored;
  for (fs::path folder = fs::weakly_canonical(fs::absolute(start), ignored);;
       folder = folder.parent_path()) {
    if (fs::exists(folder / ".git", ignored)) return true;
    if (folder == folder.parent_path()) return false;
  }
}

// Without optional locks, a git that is killed leaves no index.lock behind.
Subprocess start_git(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.fsmonitor=false",
                                       "-C", folder.string()});
  return Subprocess(std::move(arguments));
}

void read_commit(std::string_view lines, GitRepositoryConfig& git) {
  for (auto* field : {&git.commit_hash, &git.author, &git.commit_date}) {
    *field = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min((*field)->size() + 1, lines.size()));
  }
  git.commit_message = parsing::trimmed(lines);
}

}  // namespace

GitRepositoryConfig capture_git(const fs::path& folder, Duration dirty_check_limit) {
  if (!is_in_repository(folder)) return {.is_git_repo = false};
  const Clock::time_point start = Clock::now();
  Subprocess changes = start_git(folder, {"status", "--porcelain", "--untracked-files=no"});
  Subprocess branch = start_git(folder, {"symbolic-ref", "--quiet", "--short", "HEAD"});
  Subprocess remote = start_git(folder, {"config", "--get", "remote.origin.url"});
  Subprocess commit =
      start_git(folder, {"log", "-1", "--no-show-signature", "--format=%H%n%an <%ae>%n%cI%n%B"});

  GitRepositoryConfig git{.is_git_repo = true};
  const auto patience = std::chrono::duration_cast<Clock::duration>(dirty_check_limit);
  const Clock::time_point deadline = start + std::max<Clock::duration>(kLookupLimit, patience);
  if (const auto name = branch.output(deadline)) git.branch = parsing::trimmed(*name);
  if (const auto lines = commit.output(deadline)) read_commit(*lines, git);
  if (const auto url = remote.output(deadline)) {
    git.remote_url = without_credentials(parsing::trimmed(*url));
  }
  if (const auto files = changes.output(start + patience)) git.is_dirty = !files->empty();
  return git;
}

std::string without_credentials(std::string_view url) {
  const size_t separator = url.find("://");
  const bool has_scheme = separator != std::string_view::npos;
  const std::string_view scheme = url.substr(0, has_scheme ? separator + 3 : 0);
  std::string_view rest = url.substr(scheme.size());
  // The last `@`, since a password may hold any character. Over HTTP a user name may be a token.
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const bool is_ssh_user = (!has_scheme || scheme == "ssh://") && rest.find(':') > at;
    if (!is_ssh_user) rest.remove_prefix(at + 1);
  }
  return std::string(scheme).append(rest.substr(0, rest.find_first_of("?#")));
}

}  // namespace nt
