#include <set>

#include "cluster/fixtures.hpp"
#include "nshtrainer/support/files.hpp"

namespace nt::test {
namespace {

Ranks ranks(const RankRequest& request = {}) { return detect_cluster()->ranks(request); }

Rendezvous meeting(const RankRequest& request = {}) {
  return detect_cluster()->rendezvous(ranks(request));
}

std::string refusal(const RankRequest& request = {}) {
  return error_of<UsageError>([&] { meeting(request); });
}

Variables mpirun(int rank, int local) {
  return {{"OMPI_COMM_WORLD_RANK", std::to_string(rank)},
          {"OMPI_COMM_WORLD_LOCAL_RANK", std::to_string(local)},
          {"OMPI_COMM_WORLD_SIZE", "4"},
          {"OMPI_COMM_WORLD_LOCAL_SIZE", "2"},
          {"PMIX_NAMESPACE", "prterun-login-771@1"}};
}

TEST(NoLauncher, FollowsTheRequest) {
  EXPECT_FALSE(detect_cluster()->launches_ranks());
  EXPECT_EQ(detect_cluster()->job_id(), std::nullopt);
  EXPECT_EQ(ranks(), Ranks());
  EXPECT_EQ(ranks({.devices = 3}), Ranks{.world_size = 3});
  const Variables stale{{"MASTER_ADDR", "elsewhere"}, {"MASTER_PORT", "29500"}};
  EXPECT_EQ(meeting({.devices = 3}).host, "127.0.0.1");
  EXPECT_EQ(meeting({.devices = 3}).port, 0);
}

TEST(NoLauncher, SeveralNodesNeedTheirVariables) {
  const RankRequest request{.devices = 4, .nodes = 2};
  EXPECT_THAT(refusal(request), HasSubstr("NODE_RANK"));
  const Variables node{{"NODE_RANK", "1"}};
  EXPECT_THAT(refusal(request), HasSubstr("MASTER_ADDR"));
  const Variables host{{"MASTER_ADDR", "first"}};
  EXPECT_THAT(refusal(request), HasSubstr("MASTER_PORT"));
  const Variables port{{"MASTER_PORT", "1234"}};
  EXPECT_EQ(ranks(request), (Ranks{4, 0, 1, 8, 2}));
  EXPECT_EQ(meeting(request).host, "first");
  EXPECT_EQ(meeting(request).port, 1234);
  EXPECT_THAT(refusal(), AllOf(HasSubstr("node 1"), HasSubstr("num_nodes is 1")));
  const Variables too_high{{"MASTER_PORT", "70000"}};
  EXPECT_THAT(refusal(request), HasSubstr("70000"));
  const Variables text{{"NODE_RANK", "one"}};
  EXPECT_THAT(refusal(request), AllOf(HasSubstr("NODE_RANK"), HasSubstr("\"one\"")));
}

TEST(Slurm, ATaskOfAStepJoinsItsFellows) {
  const auto job = sbatch();
  const auto step = srun(4, 3, 2);
  const Variables pmi2{{"PMI_RANK", "4"}, {"PMI_SIZE", "6"}};
  EXPECT_TRUE(detect_cluster()->launches_ranks());
  EXPECT_EQ(ranks(), (Ranks{4, 1, 1, 6, 2}));
  EXPECT_EQ(ranks({.devices = 3, .nodes = 2}), ranks());
  EXPECT_EQ(meeting().host, "gpu08");
  const Variables given{{"MASTER_ADDR", "gpu08-ib"}, {"MASTER_PORT", "999"}};
  EXPECT_EQ(meeting().host, "gpu08-ib");
  EXPECT_EQ(meeting().port, 999);
}

TEST(Slurm, CountsThatDisagreeAreBothNamed) {
  const auto job = sbatch();
  const auto step = srun(0, 3, 2);
  EXPECT_THAT(refusal({.devices = 2}), HasSubstr("devices is 2, but srun started 3 processes per"));
  EXPECT_THAT(refusal({.nodes = 3}), AllOf(HasSubstr("num_nodes is 3"), HasSubstr("2 nodes")));
  const Variables uneven{{"SLURM_STEP_NUM_TASKS", "5"}};
  EXPECT_THAT(refusal({.devices = 3}), HasSubstr("5 processes on 2 nodes"));
  EXPECT_EQ(ranks().world_size, 5);
}

TEST(Slurm, AStepOnOneOfTheNodesMeetsOnLoopback) {
  const auto job = sbatch();
  const auto step = srun(1, 2, 1);
  EXPECT_EQ(ranks(), (Ranks{1, 1, 0, 2, 1}));
  EXPECT_EQ(meeting().host, "127.0.0.1");
}

TEST(Slurm, NeighbouringJobsAndStepsGetDifferentPorts) {
  const auto job = sbatch();
  const auto step = srun(1, 2, 1);
  std::set<int> ports;
  for (int number = 0; number < 60 * 20; ++number) {
    const Variables ids{{"SLURM_JOB_ID", std::to_string(7'000'000 + (number / 20))},
                        {"SLURM_STEP_ID", std::to_string(number % 20)}};
    ports.insert(meeting().port);
  }
  EXPECT_EQ(ports.size(), 60 * 20);
  EXPECT_GT(*ports.begin(), 1024);
  EXPECT_LT(*ports.rbegin(), 29500);
}

TEST(Slurm, AScriptWithoutSrunWaitsForNobody) {
  const auto job = sbatch();
  const Captured captured;
  EXPECT_FALSE(detect_cluster()->launches_ranks());
  EXPECT_EQ(ranks(), Ranks());
  EXPECT_THAT(captured.warnings, ElementsAre(AllOf(HasSubstr("6 tasks"), HasSubstr("srun"))));
  EXPECT_EQ(ranks({.devices = 2}), Ranks{.world_size = 2});
  EXPECT_EQ(detect_cluster()->job_id(), "4242");
  EXPECT_THAT(refusal({.nodes = 2}), HasSubstr("use srun"));
}

TEST(Slurm, AScriptIsNoTaskOfTheStepThatSubmittedIt) {
  const auto job = sbatch();
  const auto step = srun(0, 3, 2);
  const Variables inherited{{"SLURM_GTIDS", "0"}, {"SLURM_STEP_TASKS_PER_NODE", "3(x2)"}};
  const Captured captured;
  EXPECT_EQ(ranks(), Ranks());
  const Variables task{{"SLURM_GTIDS", "0,1,2"}};
  EXPECT_EQ(ranks().world_size, 6);
  const auto sparse_step = srun(0, 1, 2);
  const Variables alone{
      {"SLURM_GTIDS", "0"}, {"SLURM_NTASKS", "2"}, {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"}};
  EXPECT_EQ(ranks().world_size, 2);
}

TEST(Slurm, OneTaskPerNodeStartsTheOtherRanksWhoseVariablesWin) {
  const auto job = sbatch();
  const auto step = srun(1, 1, 2);
  EXPECT_FALSE(detect_cluster()->launches_ranks());
  EXPECT_EQ(ranks({.devices = 4}), (Ranks{4, 0, 1, 8, 2}));
  const Rendezvous parent = meeting({.devices = 4});

  const Variables child{{"NSHTRAINER_LAUNCHED", "1"}, {"RANK", "6"},
                        {"LOCAL_RANK", "2"},          {"NODE_RANK", "1"},
                        {"WORLD_SIZE", "8"},          {"LOCAL_WORLD_SIZE", "4"},
                        {"MASTER_ADDR", parent.host}, {"MASTER_PORT", std::to_string(parent.port)}};
  for (const auto& cluster : {detect_cluster(), named(SLURMEnvironmentPlugin())}) {
    EXPECT_TRUE(cluster->launches_ranks());
    EXPECT_EQ(cluster->ranks({.devices = 4}), (Ranks{6, 2, 1, 8, 2}));
    const Rendezvous point = cluster->rendezvous(cluster->ranks({}));
    EXPECT_EQ(std::tie(point.host, point.port, point.attempt),
              std::tie(parent.host, parent.port, parent.attempt));
    EXPECT_EQ(cluster->job_id(), "4242");
  }
}

TEST(Slurm, IsIgnoredOnRequestAndInAnInteractiveJob) {
  const auto job = sbatch();
  const auto step = srun(4, 3, 2);
  EXPECT_EQ(named(LightningEnvironmentPlugin())->ranks({}), Ranks());
  EXPECT_EQ(named(LightningEnvironmentPlugin())->job_id(), std::nullopt);
  const Variables shell{{"SLURM_JOB_NAME", "bash"}};
  EXPECT_EQ(ranks(), Ranks());
  EXPECT_EQ(detect_cluster()->job_id(), std::nullopt);
}

TEST(Torchrun, DecidesTheRanksInsideAJob) {
  const auto job = sbatch();
  const auto step = srun(1, 1, 2);
  const Variables worker{{"TORCHELASTIC_RUN_ID", "none"},
                         {"TORCHELASTIC_USE_AGENT_STORE", "True"},
                         {"RANK", "3"},
                         {"LOCAL_RANK", "1"},
                         {"GROUP_RANK", "1"},
                         {"WORLD_SIZE", "4"},
                         {"LOCAL_WORLD_SIZE", "2"},
                         {"GROUP_WORLD_SIZE", "2"},
                         {"MASTER_ADDR", "agent"},
                         {"MASTER_PORT", "29500"}};
  EXPECT_EQ(ranks(), (Ranks{3, 1, 1, 4, 2}));
  EXPECT_EQ(named(SLURMEnvironmentPlugin())->ranks({}), ranks());
  EXPECT_EQ(meeting().host, "agent");
  EXPECT_TRUE(meeting().served);
  EXPECT_EQ(named(TorchElasticEnvironmentPlugin())->job_id(), "4242");
  const std::string attempt = meeting().attempt;
  const Variables restarted{{"TORCHELASTIC_RESTART_COUNT", "1"}};
  EXPECT_NE(meeting().attempt, attempt);
}

TEST(Mpi, SeveralNodesNeedAnAddressOrAJob) {
  const auto process = mpirun(2, 0);
  EXPECT_EQ(ranks(), (Ranks{2, 0, 1, 4, 2}));
  EXPECT_THAT(refusal(), HasSubstr("MASTER_ADDR"));
  const Variables lsf{{"LSB_JOBID", "7"}, {"LSB_HOSTS", "a a b b"}};
  EXPECT_EQ(meeting().host, "a");
  const auto job = sbatch();
  const auto daemon = srun(0, 1, 1);
  EXPECT_EQ(ranks(), (Ranks{2, 0, 1, 4, 2}));
  EXPECT_EQ(meeting().host, "gpu08");
  const int port = meeting().port;
  const Variables another{{"PMIX_NAMESPACE", "prterun-login-772@1"}};
  EXPECT_NE(meeting().port, port);
}

TEST(Mpi, RanksMayBeDealtOutInTurn) {
  const auto process = mpirun(1, 0);
  EXPECT_EQ(ranks(), (Ranks{1, 0, 1, 4, 2}));
}

TEST(Mpi, MpichIsKnownByPmiVariables) {
  const Variables process{
      {"PMI_RANK", "5"}, {"PMI_SIZE", "6"}, {"MPI_LOCALRANKID", "1"}, {"MPI_LOCALNRANKS", "2"}};
  EXPECT_EQ(named(MPIEnvironmentPlugin())->ranks({}), (Ranks{5, 1, 2, 6, 3}));
}

TEST(Lsf, JsrunCountsComputeHostsOnly) {
  const TempFolder folder;
  write_file(folder.path() / "ranks", "batch1\nc1\nc1\nc2\nc2\n");
  const Variables task{{"LSB_JOBID", "99"},
                       {"LSB_DJOB_RANKFILE", folder.path() / "ranks"},
                       {"JSM_NAMESPACE_RANK", "3"},
                       {"JSM_NAMESPACE_LOCAL_RANK", "1"},
                       {"JSM_NAMESPACE_SIZE", "4"}};
  EXPECT_EQ(named(LSFEnvironmentPlugin())->ranks({}), (Ranks{3, 1, 1, 4, 2}));
  EXPECT_EQ(meeting().host, "c1");
  EXPECT_EQ(detect_cluster()->name(), "LSF");
}

TEST(Kubeflow, APodIsANode) {
  const Variables pod{{"RANK", "2"},
                      {"WORLD_SIZE", "3"},
                      {"MASTER_ADDR", "job-master-0"},
                      {"MASTER_PORT", "23456"}};
  EXPECT_EQ(named(KubeflowEnvironmentPlugin())->ranks({}), (Ranks{2, 0, 2, 3, 3}));
  const Variables kubernetes{{"KUBERNETES_SERVICE_HOST", "api"}};
  EXPECT_EQ(meeting().host, "job-master-0");
  const Variables newer{{"WORLD_SIZE", "6"}, {"PET_NNODES", "3"}};
  EXPECT_EQ(ranks({.devices = 2}), (Ranks{4, 0, 2, 6, 3}));
}

TEST(NamedLauncher, MustHaveStartedTheProcess) {
  EXPECT_THAT(error_of([] { named(MPIEnvironmentPlugin())->ranks({}); }), HasSubstr("mpirun"));
  EXPECT_THAT(error_of([] { named(TorchElasticEnvironmentPlugin())->ranks({}); }),
              HasSubstr("torchrun"));
  EXPECT_THAT(error_of([] { named(KubeflowEnvironmentPlugin())->ranks({}); }),
              HasSubstr("PyTorchJob"));
}

}  // namespace
}  // namespace nt::test
