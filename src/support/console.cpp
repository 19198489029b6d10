#include "nshtrainer/support/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <string>

#include "nshtrainer/support/rank.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

class StandardOutput final : public Console {
 public:
  void write(std::string_view text) override {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

  std::optional<size_t> width() override {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
    return size.ws_col > 0 ? size.ws_col : 80;
  }
};

struct Screen {
  std::mutex mutex;
  std::shared_ptr<Console> console = std::make_shared<StandardOutput>();
  std::atomic<size_t> status_width = 0;
};

Screen& screen() {
  static Screen instance;
  return instance;
}

std::shared_ptr<Console> current_console() {
  const std::scoped_lock lock(screen().mutex);
  return screen().console;
}

}  // namespace

void set_console(std::shared_ptr<Console> console) {
  const std::scoped_lock lock(screen().mutex);
  screen().console = console ? std::move(console) : std::make_shared<StandardOutput>();
}

std::optional<size_t> console_width() { return current_console()->width(); }

void print_line(std::string_view line) {
  if (process_rank() != 0) return;
  clear_status();
  current_console()->write(std::string(line) + '\n');
}

// Lines are overwritten with spaces because notebooks do not know the erase code.
void show_status(std::string_view line) {
  const auto columns = console_width();
  if (!columns || process_rank() != 0) return;
  // Writing to the last column would wrap.
  const std::string_view shown = clip_to_width(line, *columns - 1);
  const size_t width = display_width(shown);
  const size_t previous = std::min(screen().status_width.exchange(width), *columns - 1);
  const std::string padding(std::max(previous, width) - width, ' ');
  current_console()->write(concat('\r', shown, padding));
}

void clear_status() {
  if (const size_t width = screen().status_width.exchange(0)) {
    current_console()->write(concat('\r', std::string(width, ' '), '\r'));
  }
}

}  // namespace nt
