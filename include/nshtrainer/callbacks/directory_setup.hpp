#pragma once

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Under nshrunner, makes `nshrunner` in the run's folder a link to the launch's folder.
class NT_API DirectorySetupCallback : public Callback {
 public:
  void setup(Run& run, Entry) override;
};

/// Prepares the run's folder.
struct NT_API DirectorySetupCallbackConfig {
  bool enabled = true;
  bool create_symlink_to_nshrunner_root = true;

  /// Builds the callback, unless it would have nothing to do.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<DirectorySetupCallbackConfig>& f);
};

}  // namespace nt
