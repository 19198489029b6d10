#pragma once

#include <optional>
#include <string>

#include "nshtrainer/callbacks/config.hpp"

namespace nt {

/// When an `EarlyStoppingCallback` stops a fit. `describe` documents each field.
struct NT_API EarlyStoppingOptions {
  std::string monitor;
  Mode mode = Mode::min;
  int64_t patience = 3;
  double min_delta = 0;
  std::optional<double> min_lr;
  int64_t skip_first_n_epochs = 0;
  bool strict = true;
  bool verbose = false;
  bool check_finite = true;
  std::optional<double> stopping_threshold;
  std::optional<double> divergence_threshold;
  std::optional<bool> check_on_train_epoch_end;

  static void describe(Fields<EarlyStoppingOptions>& f);
};

/// Ends a fit when a metric stops improving.
class NT_API EarlyStoppingCallback : public Callback {
 public:
  /// Why the fit was stopped. Checkpoints hold the numbers, which are Lightning's.
  enum class Reason {
    none,
    stopping_threshold,
    divergence_threshold,
    patience,
    non_finite,
    min_lr
  };

  explicit EarlyStoppingCallback(const EarlyStoppingOptions& options);

  /// The options in force.
  const EarlyStoppingOptions& options() const { return options_; }
  /// Replaces the options, and keeps the best score and the count of checks.
  void set_options(const EarlyStoppingOptions& options);
  /// The best value so far; an infinity before the first check.
  double best_score() const;
  /// The checks since the last improvement.
  int64_t wait_count() const { return wait_count_; }
  /// Why this callback stopped the fit, if it did.
  Reason stopping_reason() const { return verdict_.reason; }

  Role role() const override { return Role::monitor; }
  void on_load_checkpoint(Run&, Dict&) override { resuming_ = true; }
  void on_train_start(Run& run) override;
  void on_validation_end(Run& run) override;
  void on_train_epoch_end(Run& run) override;
  std::string state_key() const override;
  Value state_dict() const override;
  void load_state_dict(const Value& state) override;

 private:
  struct Verdict {
    Reason reason = Reason::none;
    std::optional<std::string> message;
  };

  bool checks_epochs(Run& run) const;
  bool beats(double a, double b, double margin = 0) const;
  void check(Run& run);
  void record(double score);
  Verdict judge(Run& run, double score) const;
  void stop_if_due(Run& run, double score);

  EarlyStoppingOptions options_;
  std::optional<double> best_;
  std::optional<double> latest_;
  int64_t wait_count_ = 0;
  int64_t stopped_epoch_ = 0;
  Verdict verdict_;
  bool resuming_ = false;
};

/// Ends a fit when a metric stops improving.
struct NT_API EarlyStoppingCallbackConfig {
  std::optional<MetricConfig> metric;
  int64_t patience = unset;
  double min_delta = 1e-8;
  std::optional<double> min_lr;
  int64_t skip_first_n_epochs = 0;
  bool strict = true;

  /// Builds the callback; throws a UsageError if there is no metric to monitor.
  std::shared_ptr<Callback> create(const RunSettings& settings) const;
  static void describe(Fields<EarlyStoppingCallbackConfig>& f);
};

}  // namespace nt
