#include "nshtrainer/provenance/environment.hpp"

#include "helpers.hpp"
#include "nshtrainer/config/json.hpp"
#include "nshtrainer/support/files.hpp"
#include "nshtrainer/support/subprocess.hpp"
#include "variables.hpp"

namespace nt::test {
namespace {

using namespace std::chrono_literals;

void run_git(const TempFolder& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "-C", folder.path(), "-c", "user.name=Ada L", "-c",
                                       "user.email=ada@example.org"});
  ASSERT_TRUE(Subprocess(arguments).output(Clock::now() + 60s));
}

}  // namespace

TEST(Git, DescribesARepositoryAboveTheFolder) {
  const TempFolder folder;
  EXPECT_EQ(capture_git(folder.path()).is_git_repo, false);
  write_file(folder.path() / "sub/a", "1");
  run_git(folder, {"init", "--initial-branch=trunk"});
  run_git(folder, {"remote", "add", "origin", "https://ada:hunter2@example.org/a.git"});
  run_git(folder, {"add", "."});
  run_git(folder, {"commit", "-m", "Subject\n\nBody", "--no-gpg-sign"});
  write_file(folder.path() / "untracked", "");

  const GitRepositoryConfig git = capture_git(folder.path() / "sub", 60s);
  EXPECT_EQ(git.branch, "trunk");
  EXPECT_EQ(*git.commit_hash + '\n', read_file(folder.path() / ".git/refs/heads/trunk"));
  EXPECT_EQ(git.commit_message, "Subject\n\nBody");
  EXPECT_EQ(git.author, "Ada L <ada@example.org>");
  EXPECT_EQ(git.remote_url, "https://example.org/a.git");
  EXPECT_EQ(git.is_dirty, false);

  run_git(folder, {"checkout", "--detach"});
  write_file(folder.path() / "sub/a", "22");
  const GitRepositoryConfig detached = capture_git(folder.path(), 60s);
  EXPECT_EQ(detached.branch, std::nullopt);
  EXPECT_EQ(detached.commit_hash, git.commit_hash);
  EXPECT_EQ(detached.is_dirty, true);
}

TEST(Git, NoFormOfUrlKeepsASecret) {
  for (const char* url : {"https://secret@h/a", "https://u:p@/secret#@h/a", "ssh://u:secret@h/a",
                          "u:secret@h:a", "https://h/a?private_token=secret"}) {
    EXPECT_THAT(without_credentials(url), Not(HasSubstr("secret")));
  }
  for (const char* url : {"git@h:u/a.git", "ssh://git@h:22/a", "https://h/a", "/srv/a.git"}) {
    EXPECT_EQ(without_credentials(url), url);
  }
}

TEST(Cluster, ExpandsHostListsWithinReason) {
  EXPECT_THAT(*expand_slurm_hosts("g[08-10,3],login,r[1-2]n[1-2]x"),
              ElementsAre("g08", "g09", "g10", "g3", "login", "r1n1x", "r1n2x", "r2n1x", "r2n2x"));
  for (const char* list : {"a[1", "a[x]", "a[3-1]", "a[0-4000000000]", "a[1-999][1-999][1-999]"}) {
    EXPECT_EQ(expand_slurm_hosts(list), std::nullopt) << list;
  }
}

TEST(Cluster, NoHostHasAnEmptyOrEndlessName) {
  EXPECT_THAT(*expand_slurm_hosts(",a,,b,"), ElementsAre("a", "b"));
  EXPECT_EQ(expand_slurm_hosts("a[]"), std::nullopt);
  EXPECT_EQ(expand_slurm_hosts("[1-99999]" + std::string(300, 'a')), std::nullopt);
}

TEST(Cluster, DescribesATaskOfASlurmArray) {
  const Variables job{{"SLURM_JOB_ID", "12"},       {"SLURM_NTASKS", "4"},
                      {"SLURM_JOB_NUM_NODES", "2"}, {"SLURM_PROCID", "3"},
                      {"SLURM_LOCALID", "1"},       {"SLURM_ARRAY_JOB_ID", "10"},
                      {"SLURM_ARRAY_TASK_ID", "2"}, {"SLURM_JOB_NODELIST", "n[1-2]"}};
  const auto slurm = capture_slurm().value();
  EXPECT_EQ(slurm.job_id, "10_2");
  EXPECT_EQ(slurm.raw_job_id, "12");
  EXPECT_EQ(slurm.global_rank, 3);
  EXPECT_THAT(*slurm.hostnames, ElementsAre("n1", "n2"));
  const Variables broken{{"SLURM_PROCID", "3x"}};
  EXPECT_FALSE(capture_slurm());
}

TEST(Cluster, CountsTheDistinctHostsOfAnLsfJob) {
  const Variables job{{"LSB_JOBID", "7"}, {"LSB_HOSTS", "a a " + host_name() + ' ' + host_name()}};
  const auto lsf = capture_lsf().value();
  EXPECT_EQ(lsf.num_nodes, 2);
  EXPECT_EQ(std::get<int64_t>(*lsf.node), 1);
}

TEST(Environment, RoundTripsThroughJson) {
  const Variables launch{{"PL_GLOBAL_SEED", "42"}, {"NSHRUNNER_SNAPSHOT_MODULES", "a,b"}};
  EnvironmentConfig environment = capture_environment("run");
  environment.model = describe_class(typeid(TempFolder));
  EXPECT_EQ(environment.seed, 42);
  EXPECT_EQ(environment.model->module, "nt::test");
  EXPECT_THAT(*environment.snapshot->modules, ElementsAre("a", "b"));
  EXPECT_NEAR(environment.operating_system->uptime->count(), std::stod(read_file("/proc/uptime")),
              120);
  EXPECT_TRUE(from_json<EnvironmentConfig>(to_json(environment)) == environment);
}

}  // namespace nt::test
