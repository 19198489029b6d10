#pragma once

#include <memory>

#include "nshtrainer/config/registry.hpp"
#include "nshtrainer/core/settings.hpp"
#include "nshtrainer/profilers/profiler.hpp"

namespace nt {

/// The kind of config that builds a profiler. An aggregate of this kind has the members `dirpath`
/// and `filename`, and `std::shared_ptr<Profiler> create(const ProfileOutput&) const`.
class NT_API ProfilerConfigBase : public ConfigBase {
 public:
  /// Builds the profiler.
  virtual std::shared_ptr<Profiler> create_profiler(const RunSettings& settings) const = 0;

  /// Every profiler config, by name.
  static Registry& registry();

  template <class T>
  struct Adapter;
};

/// Where a config's `dirpath` and `filename` put this run's profile.
NT_API ProfileOutput profile_output(const std::optional<std::filesystem::path>& dirpath,
                                    const std::optional<std::string>& filename,
                                    const RunSettings& settings);

template <class T>
struct ProfilerConfigBase::Adapter final : Adapted<ProfilerConfigBase, T> {
  using Adapted<ProfilerConfigBase, T>::Adapted;
  std::shared_ptr<Profiler> create_profiler(const RunSettings& settings) const override {
    const T& own = this->config;
    return own.create(profile_output(own.dirpath, own.filename, settings));
  }
};

/// Any profiler's config.
using ProfilerConfig = AnyConfig<ProfilerConfigBase>;

/// Declares the fields that every profiler config has.
template <class T>
void describe_profiler(Fields<T>& f) {
  f.add("dirpath", &T::dirpath, "The folder, in place of `profile` in the run's folder.");
  f.add("filename", &T::filename,
        "The report's name, by default `<id>_profile`; if empty, the report is printed.");
}

}  // namespace nt
