#include "nshtrainer/support/messages.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/message_file.hpp"
#include "nshtrainer/support/rank.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

struct MessageRoute {
  std::mutex mutex;
  MessageHandler handler;
  std::vector<std::pair<std::thread::id, const MessageFile*>> files;
};

MessageRoute& message_route() {
  static MessageRoute route;
  return route;
}

// Kept out of spdlog's registry, which belongs to the host program.
spdlog::logger& standard_error() {
  static spdlog::logger logger = [] {
    spdlog::logger created("nshtrainer", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    created.set_pattern("%^%l%$: %v");
    return created;
  }();
  return logger;
}

spdlog::level::level_enum level_of(Severity severity) {
  if (severity == Severity::info) return spdlog::level::info;
  return severity == Severity::warning ? spdlog::level::warn : spdlog::level::err;
}

}  // namespace

// A helper thread has no file of its own, and may be working for any of the runs.
void write_to_message_files(Severity severity, std::string_view message) {
  const std::scoped_lock lock(message_route().mutex);
  const MessageFile* own = nullptr;
  for (const auto& [thread, file] : message_route().files) {
    if (thread == std::this_thread::get_id()) own = file;
  }
  for (const auto& [thread, file] : message_route().files) {
    if (own == nullptr || file == own) file->write(severity, message);
  }
}

MessageFile::MessageFile(std::filesystem::path run_folder) : run_folder_(std::move(run_folder)) {
  const std::scoped_lock lock(message_route().mutex);
  message_route().files.emplace_back(std::this_thread::get_id(), this);
}

MessageFile::~MessageFile() {
  const std::scoped_lock lock(message_route().mutex);
  std::erase_if(message_route().files, [&](const auto& entry) { return entry.second == this; });
}

// Messages are rare, so the file is open only for each one.
void MessageFile::write(Severity severity, std::string_view message) const {
  std::error_code unreadable;
  if (!std::filesystem::is_directory(run_folder_, unreadable)) return;
  try {
    const std::string path = run_folder_ / "stdio" / "nshtrainer.log";
    spdlog::logger file("nshtrainer", std::make_shared<spdlog::sinks::basic_file_sink_st>(path));
    file.set_pattern("%Y-%m-%d %T %l: %v");
    file.log(level_of(severity), "{}", message);
  } catch (const spdlog::spdlog_ex&) {
    return;  // The message still reaches the user by its other route.
  }
}

void set_message_handler(MessageHandler handler) {
  const std::scoped_lock lock(message_route().mutex);
  message_route().handler = std::move(handler);
}

void report(Severity severity, std::string_view message) {
  std::string with_rank;
  if (process_rank() != 0) {
    if (severity == Severity::info) return;
    message = with_rank = concat("rank ", process_rank(), ": ", message);
  }
  const MessageHandler handler = [] {
    const std::scoped_lock lock(message_route().mutex);
    return message_route().handler;
  }();
  write_to_message_files(severity, message);
  clear_status();
  if (handler) {
    handler(severity, message);
  } else {
    standard_error().log(level_of(severity), "{}", message);
  }
}

}  // namespace nt
