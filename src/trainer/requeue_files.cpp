#include "trainer/requeue_files.hpp"

#include <algorithm>
#include <charconv>

#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr std::string_view kRequeuePrefix = "hpc_ckpt_";

// Zero for any other file.
int64_t requeue_number(const std::filesystem::path& path) {
  const std::string name = path.filename();
  if (!name.starts_with(kRequeuePrefix)) return 0;
  int64_t number = 0;
  const char* rest = std::from_chars(&name[kRequeuePrefix.size()], &name[name.size()], number).ptr;
  return std::string_view(rest) == ".ckpt" ? number : 0;
}

}  // namespace

std::vector<std::filesystem::path> requeue_checkpoints(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (requeue_number(entry.path()) > 0) paths.push_back(entry.path());
  }
  std::ranges::sort(paths, std::greater(), requeue_number);
  return paths;
}

Destination next_requeue_checkpoint(const std::filesystem::path& folder) {
  const auto earlier = requeue_checkpoints(folder);
  const int64_t number = earlier.empty() ? 1 : requeue_number(earlier.front()) + 1;
  return {.path = folder / concat(kRequeuePrefix, number, ".ckpt"), .prune = earlier};
}

}  // namespace nt
