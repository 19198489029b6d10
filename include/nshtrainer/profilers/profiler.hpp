#pragma once

#include <c10/core/Device.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "nshtrainer/core/stage.hpp"
#include "nshtrainer/support/api.hpp"

namespace nt {

/// What a profiler is told of the entry point that it watches.
struct ProfiledEntry {
  Entry entry = Entry::fit;
  c10::Device device = c10::kCPU;
  /// Set only when there are several processes.
  std::optional<int64_t> local_rank;
  /// The trainer's `log_dir`.
  std::filesystem::path log_dir;
};

/// Measures actions: each hook, each phase of a loop, and whatever user code names.
class NT_API Profiler {
 public:
  virtual ~Profiler() = default;

  /// An entry point begins.
  virtual void setup(const ProfiledEntry&) {}
  /// An action begins. It need not end before those that began earlier.
  virtual void start(std::string_view action) = 0;
  /// The latest action of this name ends.
  virtual void stop(std::string_view action) = 0;
  /// The entry point has ended or failed: reports what was measured, and forgets it.
  virtual void finish(const ProfiledEntry&) {}

  /// The profiler of the entry point that is running on this thread, or null.
  static Profiler* active();
};

/// Measures an action until it is destroyed; with no profiler, it does nothing.
class NT_API Profiled {
 public:
  /// The name must outlive this object.
  explicit Profiled(const char* action, Profiler* profiler = Profiler::active())
      : action_(action), profiler_(profiler) {
    if (profiler_ != nullptr) profiler_->start(action_);
  }
  Profiled(const Profiled&) = delete;
  Profiled& operator=(const Profiled&) = delete;
  ~Profiled() {
    if (profiler_ != nullptr) stop();
  }

 private:
  void stop();

  const char* action_;
  Profiler* profiler_;
};

/// Makes a profiler, or none, the active one for an entry point, and has it report at the end.
class NT_API ProfilingScope {
 public:
  ProfilingScope(Profiler* profiler, ProfiledEntry entry);
  ProfilingScope(const ProfilingScope&) = delete;
  ProfilingScope& operator=(const ProfilingScope&) = delete;
  /// A report that cannot be made gives a warning.
  ~ProfilingScope();

 private:
  Profiler* profiler_;
  Profiler* outer_ = Profiler::active();
  ProfiledEntry entry_;
};

/// Where a profiler's files go.
struct NT_API ProfileOutput {
  std::filesystem::path folder;
  /// If empty, the report is printed.
  std::string filename;

  /// `folder/{entry}-{filename}-{local rank}{extension}`, with the folder created.
  std::filesystem::path path(const ProfiledEntry& entry, std::string_view extension) const;
  /// Writes or prints a report.
  void publish(const ProfiledEntry& entry, std::string_view report) const;
};

}  // namespace nt
