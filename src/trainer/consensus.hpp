#pragma once

#include <span>

#include "nshtrainer/core/run.hpp"
#include "nshtrainer/support/signals.hpp"

namespace nt {

/// What all ranks must act on at the same update: signals, a request to stop, and the time. The
/// ballot travels with the gradients, so agreeing costs a step nothing. One process just decides.
class Consensus {
 public:
  explicit Consensus(RunState& state);

  /// What this rank has to say, as numbers to be summed.
  std::vector<double> ballot() const;
  /// Acts on the sums of all the ballots.
  void count(std::span<const double> sums);
  /// Does both now.
  void confer();
  /// A batch that ends with an update begins.
  void begin_batch() { counted_in_batch_ = false; }
  /// Confers if that batch sent no gradients, as under manual optimization it may not.
  void end_batch();

  /// Throws Interrupted if the ranks know of a signal.
  void throw_if_signalled() const;
  /// Tells the others, with the next ballot, whether this rank has seen its stream end.
  void set_data_ending(bool ending) { data_ending_here_ = ending; }
  /// Whether any rank has.
  bool data_ending() const { return data_ending_; }
  /// Whether any rank may have per-step values to reduce.
  bool syncs_steps() const { return syncs_steps_; }

 private:
  RunState& state_;
  std::optional<Interruption> interruption_;
  bool data_ending_here_ = false;
  bool data_ending_ = false;
  bool syncs_steps_ = true;
  bool counted_in_batch_ = false;
  bool first_batch_ = true;
};

}  // namespace nt
