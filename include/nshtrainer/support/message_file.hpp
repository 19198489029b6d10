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

/// Adds a message that reaches the user by another route to the files that `report` would.
NT_API void write_to_message_files(Severity severity, std::string_view message);

}  // namespace nt
