#pragma once

#include "trainer/fit_loop.hpp"
#include "trainer/run_record.hpp"

namespace nt {

/// One call of an entry point, from `prepare_data` to `teardown`.
struct Trainer::Session {
  Session(Trainer& owner, Entry entry, Model& model, Data data);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Runs the entry point, telling the hooks and loggers if it fails.
  EntryResult run(const EntryOptions& options);

  Trainer& trainer;
  Entry entry;
  bool is_first;
  Engine engine;
  Updater updater{engine};
  FitLoop fit_loop{engine, updater};

 private:
  void prepare_data();
  void set_up();
  Dict hyperparameters() const;
  Dict user_hyperparameters() const;
  void log_hyperparameters();
  std::optional<Dict> restore(const EntryOptions& options, bool restarted);
  void fit(std::optional<Dict> checkpoint);
  EntryResult run_evaluation(const EntryOptions& options);
  void tear_down();
  void report_failure(const std::exception_ptr& error);

  std::optional<RunRecord> record_;
};

}  // namespace nt
