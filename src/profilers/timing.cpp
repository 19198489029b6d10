#include "nshtrainer/profilers/timing.hpp"

#include <functional>

#include "nshtrainer/profilers/action_times.hpp"

namespace nt {
namespace {

class TimingProfiler final : public Profiler {
 public:
  using Report = std::function<std::string(const ActionTimes&)>;

  TimingProfiler(ProfileOutput output, Report report)
      : output_(std::move(output)), report_(std::move(report)) {}

  void start(std::string_view action) override { times_.start(action); }
  void stop(std::string_view action) override { times_.stop(action); }
  void finish(const ProfiledEntry& entry) override {
    output_.publish(entry, report_(std::exchange(times_, {})));
  }

 private:
  ProfileOutput output_;
  Report report_;
  ActionTimes times_;
};

}  // namespace

std::shared_ptr<Profiler> SimpleProfilerConfig::create(const ProfileOutput& output) const {
  return std::make_shared<TimingProfiler>(
      output, [extended = extended](const ActionTimes& times) { return times.table(extended); });
}

void SimpleProfilerConfig::describe(Fields<SimpleProfilerConfig>& f) {
  f.tag("simple");
  f.doc("Reports the time spent in each hook and phase.");
  describe_profiler(f);
  f.add("extended", &SimpleProfilerConfig::extended,
        "Add each action's calls, own time and share of the whole.");
}

std::shared_ptr<Profiler> AdvancedProfilerConfig::create(const ProfileOutput& output) const {
  return std::make_shared<TimingProfiler>(
      output,
      [lines = line_count_restriction](const ActionTimes& times) { return times.tree(lines); });
}

void AdvancedProfilerConfig::describe(Fields<AdvancedProfilerConfig>& f) {
  f.tag("advanced");
  f.doc("Reports the tree of actions; from Python, the functions that each action calls.");
  describe_profiler(f);
  f.add("line_count_restriction", &AdvancedProfilerConfig::line_count_restriction,
        "The lines to show: their share up to 1, or else their number.")
      .above(0);
}

}  // namespace nt
