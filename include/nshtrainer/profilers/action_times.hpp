#pragma once

#include <map>
#include <string>
#include <vector>

#include "nshtrainer/support/duration.hpp"

namespace nt {

/// The time spent in actions, as a tree of which ran inside which.
class NT_API ActionTimes {
 public:
  /// An action begins.
  void start(std::string_view action, Clock::time_point now = Clock::now());
  /// The latest action of this name ends; throws a UsageError if none is running.
  void stop(std::string_view action, Clock::time_point now = Clock::now());

  /// A row for each name, slowest first. `extended` adds calls, own time and share of the whole.
  std::string table(bool extended, Clock::time_point now = Clock::now()) const;
  /// The tree, slowest first. Up to 1, `restriction` is the share of its rows to show, and above
  /// that their number.
  std::string tree(double restriction, Clock::time_point now = Clock::now()) const;

 private:
  struct Times {
    int64_t calls = 0;
    Duration total{};
    Duration own{};
    Duration longest{};
  };
  struct Node {
    std::string name;
    size_t depth = 0;
    Times times;
    std::map<std::string, size_t, std::less<>> children;
  };
  struct Running {
    size_t node;
    Clock::time_point started;
  };

  void charge_own_time(Clock::time_point now);
  std::vector<size_t> depth_first() const;

  std::vector<Node> nodes_{1};  // The first is the root.
  std::vector<Running> running_;
  Clock::time_point first_event_;
  Clock::time_point last_event_;
};

}  // namespace nt
