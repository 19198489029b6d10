#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// A file that appears under its name only once it is complete and on disk.
class NT_API AtomicFile {
 public:
  /// Starts a temporary file beside `path`, creating the folder if need be.
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  /// Removes the temporary file unless it was committed.
  ~AtomicFile();

  /// Appends the bytes.
  void write(std::string_view bytes);

  /// Syncs the file and renames it into place.
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

/// The whole content of a file.
NT_API std::string read_file(const std::filesystem::path& path);

/// Replaces a file atomically.
NT_API void write_file(const std::filesystem::path& path, std::string_view content);

/// Adds to the end of an existing file.
NT_API void append_to_file(const std::filesystem::path& path, std::string_view content);

/// Creates a folder and its parents, and returns it.
NT_API std::filesystem::path ensure_folder(const std::filesystem::path& folder);

/// Users' text as one path component, which cannot name another folder.
NT_API std::string safe_file_name(std::string_view text);

}  // namespace nt
