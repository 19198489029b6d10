#include "nshtrainer/support/messages.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <memory>
#include <mutex>

#include "nshtrainer/support/console.hpp"

namespace nt {
namespace {

struct MessageRoute {
  std::mutex mutex;
  MessageHandler handler;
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

void set_message_handler(MessageHandler handler) {
  const std::scoped_lock lock(message_route().mutex);
  message_route().handler = std::move(handler);
}

void report(Severity severity, std::string_view message) {
  const MessageHandler handler = [] {
    const std::scoped_lock lock(message_route().mutex);
    return message_route().handler;
  }();
  clear_status();
  if (handler) {
    handler(severity, message);
  } else {
    standard_error().log(level_of(severity), "{}", message);
  }
}

}  // namespace nt
