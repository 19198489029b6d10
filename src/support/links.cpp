#include "nshtrainer/support/links.hpp"

#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/temporary.hpp"
#include "nshtrainer/support/text.hpp"
#include "support/sync.hpp"

namespace nt {
namespace {

namespace fs = std::filesystem;

template <class MakeLink>
void place_link(const fs::path& source, const fs::path& name, const MakeLink& make_link) {
  const fs::path temporary = temporary_beside(name);
  std::error_code error;
  std::error_code ignored;
  fs::remove(temporary, ignored);
  make_link(temporary, error);
  if (error) {
    fs::copy(source, temporary, fs::copy_options::recursive, error);
    sync_if_possible(temporary);
  }
  if (!error) fs::rename(temporary, name, error);
  // A rename between two names of one file succeeds and leaves both.
  fs::remove_all(temporary, ignored);
  if (error) throw IoError(concat("cannot write ", name.string(), ": ", error.message()));
  sync_if_possible(temporary.parent_path());
}

}  // namespace

void symlink_or_copy(const fs::path& target, const fs::path& link) {
  const fs::path real_target = in_real_folder(target);
  if (real_target == in_real_folder(link)) return;
  place_link(target, link, [&](const fs::path& temporary, std::error_code& error) {
    const fs::path folder = in_real_folder(temporary).parent_path();
    fs::create_symlink(real_target.lexically_relative(folder), temporary, error);
  });
}

void hard_link_or_copy(const fs::path& file, const fs::path& twin) {
  place_link(file, twin, [&](const fs::path& temporary, std::error_code& error) {
    fs::create_hard_link(file, temporary, error);
  });
}

void remove_file(const fs::path& path) {
  std::error_code error;
  fs::remove(path, error);
  if (error) throw IoError(concat("cannot remove ", path.string(), ": ", error.message()));
}

fs::path in_real_folder(const fs::path& path) {
  const fs::path absolute = fs::absolute(path);
  std::error_code error;
  const fs::path folder = fs::weakly_canonical(absolute.parent_path(), error);
  return error ? absolute : folder / absolute.filename();
}

}  // namespace nt
