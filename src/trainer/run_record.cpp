#include "trainer/run_record.hpp"

#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/signals.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

constexpr const char* kLockName = ".running";

std::string_view status_after(const std::exception_ptr& error) {
  if (!error) return "finished";
  return interruption_in(error) ? "interrupted" : "failed";
}

// Those inside the run's folder are relative, so that it can be moved.
List log_folders(const RunState& state) {
  List folders;
  for (const auto& logger : state.loggers) {
    const auto folder = logger->log_dir();
    if (!folder) continue;
    const auto absolute = std::filesystem::absolute(*folder);
    const auto inside = absolute.lexically_relative(state.settings.folder);
    folders.emplace_back((inside.string().starts_with("..") ? absolute : inside).string());
  }
  return folders;
}

}  // namespace

bool RunRecord::is_wanted(const RunSettings& settings) {
  return !settings.barebones && !settings.fast_dev_run &&
         std::filesystem::is_directory(settings.folder);
}

RunRecord::RunRecord(const RunState& state, Value hyperparameters)
    : state_(state),
      hyperparameters_(std::move(hyperparameters)),
      lock_(state.settings.folder / kLockName) {
  // Where there are no locks, an unlocked file would say that the run was killed.
  if (lock_.outcome() == FileLock::Outcome::unsupported) {
    std::error_code ignored;
    std::filesystem::remove(state.settings.folder / kLockName, ignored);
  }
  write("running");
}

void RunRecord::close(const std::exception_ptr& error) const { write(status_after(error)); }

void RunRecord::write(std::string_view status) const try {
  const Dict record = {{"status", std::string(status)},
                       {"epochs", state_.progress.epochs},
                       {"global_step", state_.progress.global_step},
                       {"log_dirs", log_folders(state_)},
                       {"hparams", hyperparameters_}};
  write_file(state_.settings.folder / "run.json", format_json(record));
} catch (const std::runtime_error& error) {
  warn(concat("cannot record the run's status: ", error.what()));
}

}  // namespace nt
