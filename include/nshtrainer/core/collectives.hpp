#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "nshtrainer/core/metric_value.hpp"
#include "nshtrainer/core/ranks.hpp"

namespace nt {

/// What ranks do together: all of them must make the same calls in the same order. This base is a
/// process that has no peers, for which each call gives back what it was given.
class NT_API Collectives : public std::enable_shared_from_this<Collectives> {
 public:
  /// Returns once an operation that was started has finished.
  using Pending = std::function<void()>;

  explicit Collectives(const Ranks& ranks = {}) : ranks_(ranks) {}
  Collectives(const Collectives&) = delete;
  Collectives& operator=(const Collectives&) = delete;
  virtual ~Collectives() = default;

  /// This process's place.
  const Ranks& ranks() const { return ranks_; }
  /// Whether there are other ranks to talk to.
  virtual bool connected() const { return false; }

  /// The tensor's mean, sum, minimum or maximum over the ranks, with no gradient.
  virtual at::Tensor reduce(const at::Tensor& tensor, Reduction) { return tensor.detach(); }
  /// Starts to sum a contiguous tensor over the ranks, in place.
  virtual Pending start_sum(const at::Tensor&) {
    return [] {};
  }
  /// Each rank's tensor, stacked along a new first dimension, with no gradient.
  virtual at::Tensor all_gather(const at::Tensor& tensor) { return tensor.detach().unsqueeze(0); }
  /// Each rank's tree of plain data and tensors, in rank order.
  virtual List all_gather_object(const Value& value) { return List(1, value); }
  /// Rank 0's tree.
  virtual Value broadcast(const Value& value) { return value; }
  /// Overwrites the tensors with rank 0's.
  virtual void broadcast_tensors(const std::vector<at::Tensor>&) {}
  /// Rank 0's decision.
  bool decide(bool decision) { return broadcast(decision).as_bool(); }
  /// Waits for every rank.
  virtual void barrier() {}

  /// Says whether the ranks are now running unequal numbers of steps; for the trainer.
  void set_uneven(bool uneven) { uneven_ = uneven; }
  /// Throws a UsageError if they are, since a collective would then hang.
  void require_even_steps() const;

 private:
  Ranks ranks_;
  bool uneven_ = false;
};

}  // namespace nt
