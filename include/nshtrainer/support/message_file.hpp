#pragma once

#include <filesystem>

#include "nshtrainer/support/messages.hpp"

namespace nt {

/// While it lives, the library's messages also go to `stdio/nshtrainer.log` in a run's folder,
/// if that folder exists. It takes no messages from a thread that has a newer one of its own.
class NT_API MessageFile {
 public:
  explicit MessageFile(std::filesystem::path run_folder);
  MessageFile(const MessageFile&) = delete;
  MessageFile& operator=(const MessageFile&) = delete;
  ~MessageFile();

  /// Writes to this file alone. A file that cannot be written is passed over.
  void write(Severity severity, std::string_view message) const;

 private:
  std::filesystem::path run_folder_;
};

}  // namespace nt
