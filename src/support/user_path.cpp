#include "nshtrainer/support/user_path.hpp"

#include <cstdlib>

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {

std::filesystem::path user_path(const std::filesystem::path& given) {
  if (given.empty()) return std::filesystem::current_path();
  const std::string first = *given.begin();
  // Python's Path has already made the two slashes one.
  if (first.ends_with(':') && given.has_parent_path()) {
    throw UsageError(concat("cannot keep files at a ", in_quotes(first), " URL; give a path on a ",
                            "local or mounted file system"));
  }
  const char* home = std::getenv("HOME");
  if (first == "~" && home != nullptr) return home + given.string().substr(1);
  return std::filesystem::absolute(given);
}

}  // namespace nt
