#pragma once

#include "nshtrainer/profilers/config.hpp"

namespace nt {

/// Reports the time spent in each hook and phase.
struct NT_API SimpleProfilerConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  bool extended = true;

  /// Builds the profiler.
  std::shared_ptr<Profiler> create(const ProfileOutput& output) const;
  static void describe(Fields<SimpleProfilerConfig>& f);
};

/// Reports the tree of actions; from Python, the functions that each action calls.
struct NT_API AdvancedProfilerConfig {
  std::optional<std::filesystem::path> dirpath;
  std::optional<std::string> filename;
  double line_count_restriction = 1.0;

  /// Builds the profiler.
  std::shared_ptr<Profiler> create(const ProfileOutput& output) const;
  static void describe(Fields<AdvancedProfilerConfig>& f);
};

}  // namespace nt
