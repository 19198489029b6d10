#include "nshtrainer/profilers/profiler.hpp"

#include "nshtrainer/support/console.hpp"
#include "nshtrainer/support/error.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/messages.hpp"
#include "nshtrainer/support/text.hpp"

namespace nt {
namespace {

thread_local Profiler* active_profiler = nullptr;

template <class Action>
void warn_on_failure(const Action& action) {
  try {
    action();
  } catch (...) {
    warn("the profiler failed: " + message_of(std::current_exception()));
  }
}

}  // namespace

Profiler* Profiler::active() { return active_profiler; }

void Profiled::stop() {
  warn_on_failure([&] { profiler_->stop(action_); });
}

ProfilingScope::ProfilingScope(Profiler* profiler, ProfiledEntry entry)
    : profiler_(profiler), entry_(std::move(entry)) {
  if (profiler_ != nullptr) profiler_->setup(entry_);
  active_profiler = profiler_;
}

ProfilingScope::~ProfilingScope() {
  active_profiler = outer_;
  if (profiler_ != nullptr) warn_on_failure([&] { profiler_->finish(entry_); });
}

std::filesystem::path ProfileOutput::path(const ProfiledEntry& entry,
                                          std::string_view extension) const {
  std::string_view stem = filename.empty() ? "profile" : std::string_view(filename);
  if (stem.ends_with(".txt")) stem.remove_suffix(4);
  const std::string rank = entry.local_rank ? concat('-', *entry.local_rank) : "";
  return ensure_folder(folder) /
         safe_file_name(concat(name_of(entry.entry), '-', stem, rank, extension));
}

void ProfileOutput::publish(const ProfiledEntry& entry, std::string_view report) const {
  const std::string titled = concat("Profile of ", name_of(entry.entry), "\n\n", report, '\n');
  if (filename.empty()) {
    print_line(titled);
    return;
  }
  const std::filesystem::path file = path(entry, ".txt");
  write_file(file, titled);
  inform("the profile is in " + file.string());
}

}  // namespace nt
