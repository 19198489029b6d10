#include "trainer/consensus.hpp"

#include <ATen/ops/from_blob.h>

namespace nt {
namespace {

// The first three are the values of `Interruption`.
enum Vote : size_t { kStop = 3, kDataEnding, kSyncsSteps, kSecondsPassed, kVotes };

}  // namespace

Consensus::Consensus(RunState& state) : state_(state) {
  state_.stop_agreed = false;
  state_.agreed_time = Clock::now();
}

std::vector<double> Consensus::ballot() const {
  std::vector<double> votes(kVotes);
  if (const auto signal = SignalWatch::pending()) votes[static_cast<size_t>(*signal)] = 1;
  votes[kStop] = state_.should_stop;
  votes[kDataEnding] = data_ending_here_;
  // The first update's ballot is cast before its batch-end hooks have logged anything.
  votes[kSyncsSteps] = state_.metrics.syncs_steps() || first_batch_;
  if (state_.collectives->ranks().global == 0) {
    votes[kSecondsPassed] = Duration(Clock::now() - state_.agreed_time).count();
  }
  return votes;
}

void Consensus::count(std::span<const double> sums) {
  counted_in_batch_ = true;
  for (size_t cause = 0; cause < kStop; ++cause) {
    if (sums[cause] > 0) interruption_ = static_cast<Interruption>(cause);
  }
  state_.stop_agreed = sums[kStop] > 0;
  if (state_.stop_agreed) state_.should_stop = true;
  data_ending_ = sums[kDataEnding] > 0;
  syncs_steps_ = sums[kSyncsSteps] > 0;
  state_.agreed_time += std::chrono::round<Clock::duration>(Duration(sums[kSecondsPassed]));
}

void Consensus::confer() {
  if (!state_.collectives->connected()) return;
  std::vector<double> votes = ballot();
  const at::Tensor sums = state_.collectives->reduce(
      at::from_blob(votes.data(), {std::ssize(votes)}, at::kDouble), Reduction::sum);
  count({sums.const_data_ptr<double>(), votes.size()});
}

void Consensus::end_batch() {
  if (!counted_in_batch_) confer();
  first_batch_ = false;
}

void Consensus::throw_if_signalled() const {
  if (!state_.collectives->connected()) SignalWatch::throw_if_signalled();
  if (interruption_) throw Interrupted(*interruption_);
}

}  // namespace nt
