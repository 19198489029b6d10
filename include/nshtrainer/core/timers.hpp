#pragma once

#include <chrono>
#include <optional>

#include "nshtrainer/config/value.hpp"
#include "nshtrainer/core/stage.hpp"
#include "nshtrainer/support/duration.hpp"

namespace nt {

/// A moment by the wall clock, for people, and by the steady clock, for measuring.
struct Moment {
  std::chrono::system_clock::time_point wall = std::chrono::system_clock::now();
  Clock::time_point steady = Clock::now();
};

/// When each stage last started and ended.
class NT_API Timers {
 public:
  /// Marks the stage as running.
  void start(Stage stage);
  /// Marks the stage as ended.
  void stop(Stage stage);

  /// When the stage last started, if it has.
  const std::optional<Moment>& start_time(Stage stage) const { return timers_[stage].start; }
  /// When it then ended, if it has.
  const std::optional<Moment>& end_time(Stage stage) const { return timers_[stage].end; }
  /// The time from its start to its end or to now, plus what a checkpoint restored.
  Duration elapsed(Stage stage) const;

  /// The seconds elapsed, by stage.
  Value state_dict() const;
  /// Continues from saved times.
  void load_state_dict(const Value& state);

 private:
  struct Timer {
    std::optional<Moment> start;
    std::optional<Moment> end;
    Duration restored{};
  };
  PerStage<Timer> timers_;
};

}  // namespace nt
