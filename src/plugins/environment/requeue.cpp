#include "plugins/environment/requeue.hpp"

#include <csignal>

#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/subprocess.hpp"
#include "plugins/environment/variables.hpp"

namespace nt::clusters {
namespace {

constexpr std::chrono::seconds kCommandTimeout{60};

std::vector<std::pair<std::string, int>> catchable_signals() {
  return {{"SIGABRT", SIGABRT},     {"SIGALRM", SIGALRM},   {"SIGCONT", SIGCONT},
          {"SIGHUP", SIGHUP},       {"SIGINT", SIGINT},     {"SIGIO", SIGIO},
          {"SIGPROF", SIGPROF},     {"SIGPWR", SIGPWR},     {"SIGQUIT", SIGQUIT},
          {"SIGRTMAX", SIGRTMAX},   {"SIGRTMIN", SIGRTMIN}, {"SIGTERM", SIGTERM},
          {"SIGTSTP", SIGTSTP},     {"SIGTTIN", SIGTTIN},   {"SIGTTOU", SIGTTOU},
          {"SIGURG", SIGURG},       {"SIGUSR1", SIGUSR1},   {"SIGUSR2", SIGUSR2},
          {"SIGVTALRM", SIGVTALRM}, {"SIGWINCH", SIGWINCH}, {"SIGXCPU", SIGXCPU},
          {"SIGXFSZ", SIGXFSZ}};
}

std::string quoted_for_shell(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

}  // namespace

std::vector<std::string> signal_names() {
  std::vector<std::string> names;
  for (const auto& [name, number] : catchable_signals()) names.push_back(name);
  return names;
}

std::optional<int> signal_named(std::string_view name) {
  for (const auto& [known, number] : catchable_signals()) {
    if (known == name) return number;
  }
  return std::nullopt;
}

std::vector<int> nshrunner_signals() {
  std::vector<int> signals;
  if (!text_in("NSHRUNNER_SESSION_ID") || !text_in("NSHRUNNER_SESSION_DIR")) return signals;
  for (const char* variable :
       {"NSHRUNNER_SUBMIT_TIMEOUT_SIGNAL", "NSHRUNNER_SUBMIT_PREEMPT_SIGNAL"}) {
    const auto name = text_in(variable);
    if (!name) continue;
    const auto signal = signal_named(*name);
    if (!signal) {
      throw UsageError(concat(variable, " is ", in_quotes(printable(*name)),
                              ", which is no signal to requeue on; ",
                              suggest(*name, signal_names())));
    }
    if (signals.empty() || signals.front() != *signal) signals.push_back(*signal);
  }
  return signals;
}

void run_requeue_command(const std::vector<std::string>& command) {
  if (Subprocess(command).output(Clock::now() + kCommandTimeout)) return;
  warn(concat("`", printable(join(command, " ")), "` failed, so the job may not be requeued; ",
              "the checkpoint is complete"));
}

void write_requeue_script(const std::filesystem::path& path,
                          const std::vector<std::string>& command) {
  std::string script = "#!/bin/bash\nexec";
  for (const std::string& word : command) script += ' ' + quoted_for_shell(word);
  write_file(path, script + '\n');
  std::filesystem::permissions(path, std::filesystem::perms{0755});
}

}  // namespace nt::clusters
