#pragma once

#include "nshtrainer/distributed/front_end.hpp"
#include "nshtrainer/distributed/job_note.hpp"
#include "nshtrainer/trainer/trainer.hpp"
#include "trainer/hardware.hpp"

namespace nt {

/// The processes that run a trainer's entry points, and the batch job that they belong to.
class Trainer::Team {
 public:
  /// Finds this process's place and device, and settles the run's id in `config`.
  Team(TrainerConfig& config, RunState& state, std::shared_ptr<ClusterEnvironment> cluster,
       std::shared_ptr<FrontEnd> front_end);

  /// Starts or joins the other ranks for an entry point. After a fork it returns in each.
  void enter();
  /// Lets this rank go on alone after an error, and returns the error that is to blame.
  std::exception_ptr fail(const std::exception_ptr& error);
  /// Ends the entry point, and requeues the job if that is why. A forked rank does not return.
  void leave(const std::exception_ptr& error);

  /// Whether the other ranks last only for an entry point.
  bool is_temporary() const { return temporary_; }
  /// The signals that ask for a requeue.
  std::vector<int> requeue_signals() const { return cluster_->requeue_signals(); }
  /// Records that the job has begun this run, and says whether an earlier start of it had too.
  bool begin_fit(const Dict& hyperparameters);

 private:
  Ranks choose_ranks(const TrainerConfig& config);
  void join(const Ranks& ranks);
  void take_place(const Ranks& ranks);
  void disconnect();

  RunState& state_;
  std::shared_ptr<ClusterEnvironment> cluster_;
  std::shared_ptr<FrontEnd> front_end_;
  DeviceChoice devices_;
  std::string id_;
  LaunchOptions launch_;
  bool temporary_ = false;
  std::shared_ptr<World> world_;
  std::shared_ptr<JobNote> note_;
  bool failed_ = false;
};

}  // namespace nt
