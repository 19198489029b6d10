#pragma once

#include <optional>
#include <set>
#include <vector>

#include "distributed/lifeline.hpp"

namespace nt {

/// Rank 0's account of all ranks, from which it decides whether one has failed, and which first.
class Roster {
 public:
  explicit Roster(int64_t size) : size_(size) {}

  /// Takes in a notice.
  void record(const RankNotice& notice);
  /// Weighs the signs of failure, if they are due.
  void settle();

  /// When `settle` has something to do.
  std::optional<Clock::time_point> due() const { return due_; }
  /// Whether every rank has joined or ended.
  bool complete() const { return std::ssize(seen_) >= size_; }
  /// What every rank must know, in order; the list only grows.
  const std::vector<RankNotice>& announcements() const { return announcements_; }

 private:
  void note_departure(int64_t rank);
  bool is_excused(const RankNotice& sign) const;
  const RankNotice& first_cause() const;

  int64_t size_;
  std::set<int64_t> seen_, left_, stopping_;
  std::vector<RankNotice> signs_, announcements_;
  std::optional<Clock::time_point> due_;
  bool decided_ = false;
};

}  // namespace nt
