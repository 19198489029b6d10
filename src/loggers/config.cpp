#include "nshtrainer/loggers/config.hpp"

#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/user_path.hpp"

namespace nt {

std::filesystem::path logger_folder(const std::optional<std::filesystem::path>& log_dir,
                                    std::string_view logger, const RunSettings& settings) {
  auto folder = user_path(log_dir.value_or(settings.folder / "log" / logger));
  if (!settings.name.empty()) folder /= safe_file_name(settings.name);
  return folder / safe_file_name(settings.id);
}

}  // namespace nt
