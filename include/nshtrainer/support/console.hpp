#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// Where tables and the progress bar are written; standard output unless replaced.
class NT_API Console {
 public:
  virtual ~Console() = default;

  /// Writes and flushes the text.
  virtual void write(std::string_view text) = 0;

  /// The columns of a screen on which a line can be redrawn, or nothing for a file or pipe.
  virtual std::optional<size_t> width() = 0;
};

/// Replaces the console; null restores standard output.
NT_API void set_console(std::shared_ptr<Console> console);

/// The console's `width()`.
NT_API std::optional<size_t> console_width();

/// Prints a line that stays, in place of the status line.
NT_API void print_line(std::string_view line);

/// Draws a line that the next output replaces; does nothing where lines cannot be redrawn.
NT_API void show_status(std::string_view line);

/// Erases the status line, if one is showing.
NT_API void clear_status();

}  // namespace nt
