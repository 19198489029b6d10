#include "nshtrainer/plugins/environment.hpp"

#include "nshtrainer/support/messages.hpp"
#include "plugins/environment/launchers.hpp"
#include "plugins/environment/placement.hpp"
#include "plugins/environment/requeue.hpp"
#include "plugins/environment/variables.hpp"

namespace nt {
namespace clusters {
namespace {

// Who started a process and whose job it is are separate questions: torchrun may run under SLURM.
// Both are asked anew each time, since the object may be older than the process that it is in.
class Cluster final : public ClusterEnvironment {
 public:
  Cluster(std::function<Launch()> find_launch, std::function<std::optional<Job>()> find_job)
      : find_launch_(std::move(find_launch)), find_job_(std::move(find_job)) {}

  std::string name() const override {
    const auto job = find_job_();
    return job ? job->scheduler : launch().launcher;
  }

  bool launches_ranks() const override { return launch().every_rank; }

  Ranks ranks(const RankRequest& request) const override {
    const Launch found = launch();
    const Ranks ranks = place(found, request);
    const auto job = find_job_();
    if (job && !found.every_rank && ranks.world_size < job->tasks) {
      warn(concat("the job has room for ", job->tasks, " tasks, but the run uses ",
                  ranks.world_size, "; put srun before the command to start a rank in each"));
    }
    return ranks;
  }

  Rendezvous rendezvous(const Ranks& ranks) const override {
    return meeting_point(launch(), find_job_(), ranks);
  }

  std::optional<std::string> job_id() const override {
    const auto job = find_job_();
    return job ? std::optional(job->id) : std::nullopt;
  }

  std::optional<int64_t> restart_count() const override {
    const auto job = find_job_();
    return job ? job->restarts : std::nullopt;
  }

  std::vector<int> requeue_signals() const override {
    const auto job = find_job_();
    return job ? job->requeue_signals : std::vector<int>();
  }

  void requeue() override {
    const auto job = find_job_();
    if (!job || !job->requeue) return;
    inform(concat("requeueing ", job->scheduler, " job ", printable(job->id)));
    job->requeue();
  }

 private:
  Launch launch() const {
    const auto own = own_launch();
    return own ? *own : find_launch_();
  }

  std::function<Launch()> find_launch_;
  std::function<std::optional<Job>()> find_job_;
};

std::optional<Job> no_job() { return std::nullopt; }

std::optional<Job> any_job() {
  const auto job = slurm_job({});
  return job ? job : lsf_job();
}

Launch detected_launch() {
  const auto launch = any_launch();
  return launch ? *launch : manual_launch();
}

Launch unscheduled_launch() {
  if (const auto launch = torchrun_launch()) return *launch;
  const auto launch = plain_launch();
  return launch ? *launch : manual_launch();
}

std::shared_ptr<Plugin> requiring(std::optional<Launch> (*find)(), const char* complaint) {
  const auto required = [find, complaint] {
    if (const auto launch = find()) return *launch;
    throw UsageError(complaint);
  };
  return std::make_shared<Cluster>(required, any_job);
}

}  // namespace
}  // namespace clusters

std::shared_ptr<ClusterEnvironment> detect_cluster() {
  return std::make_shared<clusters::Cluster>(clusters::detected_launch, clusters::any_job);
}

std::shared_ptr<ClusterEnvironment> cluster_of(std::function<Launch()> describe) {
  return std::make_shared<clusters::Cluster>(std::move(describe), clusters::no_job);
}

std::shared_ptr<Plugin> LightningEnvironmentPlugin::create(const RunSettings&) {
  return cluster_of(clusters::unscheduled_launch);
}

void LightningEnvironmentPlugin::describe(Fields<LightningEnvironmentPlugin>& f) {
  f.tag("lightning_environment");
  f.doc("Ignores SLURM, LSF and MPI, so that each of their tasks is a run of its own.");
}

std::shared_ptr<Plugin> SLURMEnvironmentPlugin::create(const RunSettings&) const {
  return std::make_shared<clusters::Cluster>(
      clusters::detected_launch,
      [options = validated(*this)] { return clusters::slurm_job(options); });
}

void SLURMEnvironmentPlugin::describe(Fields<SLURMEnvironmentPlugin>& f) {
  f.tag("slurm_environment");
  f.doc("Says how a SLURM job is requeued.");
  f.add("auto_requeue", &SLURMEnvironmentPlugin::auto_requeue,
        "On the requeue signal, save and put the job back in the queue.");
  f.add("requeue_signal", &SLURMEnvironmentPlugin::requeue_signal,
        "That signal; SIGUSR1 by default.")
      .one_of(clusters::signal_names());
}

std::shared_ptr<Plugin> LSFEnvironmentPlugin::create(const RunSettings&) {
  return std::make_shared<clusters::Cluster>(clusters::detected_launch, clusters::lsf_job);
}

void LSFEnvironmentPlugin::describe(Fields<LSFEnvironmentPlugin>& f) {
  f.tag("lsf_environment");
  f.doc("Takes the batch job to be LSF's.");
}

std::shared_ptr<Plugin> MPIEnvironmentPlugin::create(const RunSettings&) {
  return clusters::requiring(clusters::mpi_launch,
                             "the MPI environment needs mpirun or mpiexec to start the program, "
                             "but neither OMPI_COMM_WORLD_SIZE nor PMI_SIZE is set");
}

void MPIEnvironmentPlugin::describe(Fields<MPIEnvironmentPlugin>& f) {
  f.tag("mpi_environment");
  f.doc("Requires that mpirun or mpiexec started the ranks.");
}

std::shared_ptr<Plugin> TorchElasticEnvironmentPlugin::create(const RunSettings&) {
  return clusters::requiring(clusters::torchrun_launch,
                             "the TorchElastic environment needs torchrun to start the program, "
                             "but TORCHELASTIC_RUN_ID is not set");
}

void TorchElasticEnvironmentPlugin::describe(Fields<TorchElasticEnvironmentPlugin>& f) {
  f.tag("torchelastic_environment");
  f.doc("Requires that torchrun started the ranks.");
}

std::shared_ptr<Plugin> KubeflowEnvironmentPlugin::create(const RunSettings&) {
  const auto find = [] {
    const auto worker = clusters::torchrun_launch();
    return worker ? worker : clusters::kubeflow_launch();
  };
  return clusters::requiring(find,
                             "the Kubeflow environment needs RANK, WORLD_SIZE and MASTER_ADDR, "
                             "which a PyTorchJob with a Master replica sets");
}

void KubeflowEnvironmentPlugin::describe(Fields<KubeflowEnvironmentPlugin>& f) {
  f.tag("kubeflow_environment");
  f.doc("Requires that this is a pod of a Kubeflow PyTorchJob.");
}

}  // namespace nt
