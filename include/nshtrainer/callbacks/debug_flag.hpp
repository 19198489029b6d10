#pragma once

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// Turns the run's `debug` flag on under `fast_dev_run`, and during the sanity check.
class NT_API DebugFlagCallback : public Callback {
 public:
  void setup(Run& run, Entry) override;
  void on_sanity_check_start(Run& run) override;
  void on_sanity_check_end(Run& run) override { restore(run); }
  void on_exception(Run& run, const std::exception_ptr&) override { restore(run); }

 private:
  void restore(Run& run);

  bool raised_ = false;
};

/// Turns the run's `debug` flag on under `fast_dev_run`, and during the sanity check.
struct NT_API DebugFlagCallbackConfig {
  bool enabled = true;

  /// Builds the callback, unless it is disabled.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<DebugFlagCallbackConfig>& f);
};

}  // namespace nt
