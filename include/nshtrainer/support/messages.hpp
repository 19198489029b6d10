#pragma once

#include <functional>
#include <string_view>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// How serious a message is.
enum class Severity { info, warning, error };

/// Receives the library's messages.
using MessageHandler = std::function<void(Severity, std::string_view)>;

/// Sends messages to `handler` instead of standard error; an empty handler restores the default.
NT_API void set_message_handler(MessageHandler handler);

/// Tells the user something.
NT_API void report(Severity severity, std::string_view message);

/// Reports progress or a decision.
inline void inform(std::string_view message) { report(Severity::info, message); }

/// Reports something that the user should look at.
inline void warn(std::string_view message) { report(Severity::warning, message); }

}  // namespace nt
