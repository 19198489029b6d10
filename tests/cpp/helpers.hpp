#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/messages.hpp"

namespace nt::test {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// A new folder that is removed with this object.
class TempFolder {
 public:
  TempFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "nshtrainer-test-XXXXXX";
    path_ = mkdtemp(pattern.data());
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Collects the library's messages and console output while it lives.
class Captured {
 public:
  /// With a width, the console acts as a terminal.
  explicit Captured(std::optional<size_t> width = std::nullopt) {
    set_console(std::make_shared<Recorder>(output, width));
    set_message_handler([this](Severity severity, std::string_view message) {
      (severity == Severity::info ? notes : warnings).emplace_back(message);
    });
  }
  Captured(const Captured&) = delete;
  Captured& operator=(const Captured&) = delete;
  ~Captured() {
    set_console(nullptr);
    set_message_handler({});
  }

  std::string output;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

 private:
  struct Recorder final : Console {
    Recorder(std::string& target, std::optional<size_t> width) : text(target), columns(width) {}
    void write(std::string_view more) override { text += more; }
    std::optional<size_t> width() override { return columns; }
    std::string& text;
    std::optional<size_t> columns;
  };
};

/// The message of the `E` that `action` throws; the test fails if it throws none.
template <class E = Error, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const E& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

}  // namespace nt::test
