#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nt::clusters {

/// The names of the signals that a process can catch and go on from.
std::vector<std::string> signal_names();
/// The number of one of those.
std::optional<int> signal_named(std::string_view name);
/// The signals by which nshrunner, if it submitted the job, announces a timeout or pre-emption.
std::vector<int> nshrunner_signals();

/// Runs a scheduler's command, and warns if it fails.
void run_requeue_command(const std::vector<std::string>& command);
/// Writes an executable script that runs the command.
void write_requeue_script(const std::filesystem::path& path,
                          const std::vector<std::string>& command);

}  // namespace nt::clusters
