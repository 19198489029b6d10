#include "nshtrainer/provenance/environment.hpp"

namespace nt {

void EnvironmentLinuxEnvironmentConfig::describe(Fields<EnvironmentLinuxEnvironmentConfig>& f) {
  using Self = EnvironmentLinuxEnvironmentConfig;
  f.doc("The operating system and its load.");
  f.add("user", &Self::user, "The user's login name.");
  f.add("hostname", &Self::hostname, "The host's name.");
  f.add("system", &Self::system, "The kernel's name.");
  f.add("release", &Self::release, "The kernel's release.");
  f.add("version", &Self::version, "The kernel's build.");
  f.add("machine", &Self::machine, "The architecture.");
  f.add("processor", &Self::processor, "The CPU's model.");
  f.add("cpu_count", &Self::cpu_count, "The number of logical CPUs.");
  f.add("memory", &Self::memory, "Total memory in bytes.");
  f.add("uptime", &Self::uptime, "The time since boot.");
  f.add("boot_time", &Self::boot_time, "When the host booted, in Unix time.");
  f.add("load_avg", &Self::load_avg, "The load over 1, 5 and 15 minutes.");
}

void EnvironmentGPUConfig::describe(Fields<EnvironmentGPUConfig>& f) {
  using Self = EnvironmentGPUConfig;
  f.doc("One GPU.");
  f.add("name", &Self::name, "The model.");
  f.add("total_memory", &Self::total_memory, "Memory in bytes.");
  f.add("major", &Self::major, "The major compute capability.");
  f.add("minor", &Self::minor, "The minor compute capability.");
  f.add("multi_processor_count", &Self::multi_processor_count, "The number of multiprocessors.");
}

void EnvironmentCUDAConfig::describe(Fields<EnvironmentCUDAConfig>& f) {
  using Self = EnvironmentCUDAConfig;
  f.doc("The CUDA that torch was built with.");
  f.add("is_available", &Self::is_available, "Whether a GPU can be used.");
  f.add("version", &Self::version, "The runtime's version.");
  f.add("cudnn_version", &Self::cudnn_version, "cuDNN's version.");
}

void EnvironmentHardwareConfig::describe(Fields<EnvironmentHardwareConfig>& f) {
  using Self = EnvironmentHardwareConfig;
  f.doc("The processors, memory and disk.");
  f.add("cpu_count_physical", &Self::cpu_count_physical, "The number of cores.");
  f.add("cpu_count_logical", &Self::cpu_count_logical, "The number of logical CPUs.");
  f.add("cpu_frequency_current", &Self::cpu_frequency_current, "The clock in MHz.");
  f.add("cpu_frequency_min", &Self::cpu_frequency_min, "The lowest clock in MHz.");
  f.add("cpu_frequency_max", &Self::cpu_frequency_max, "The highest clock in MHz.");
  f.add("ram_total", &Self::ram_total, "Total memory in bytes.");
  f.add("ram_available", &Self::ram_available, "Available memory in bytes.");
  f.add("disk_total", &Self::disk_total, "The size of the root disk in bytes.");
  f.add("disk_used", &Self::disk_used, "Its used bytes.");
  f.add("disk_free", &Self::disk_free, "Its available bytes.");
  f.add("gpu_count", &Self::gpu_count, "The number of visible GPUs.");
  f.add("gpus", &Self::gpus, "The visible GPUs.");
  f.add("cuda", &Self::cuda, "The CUDA libraries.");
}

void EnvironmentSLURMInformationConfig::describe(Fields<EnvironmentSLURMInformationConfig>& f) {
  using Self = EnvironmentSLURMInformationConfig;
  f.doc("The SLURM job.");
  f.add("hostname", &Self::hostname, "This host.");
  f.add("hostnames", &Self::hostnames, "The job's hosts.");
  f.add("job_id", &Self::job_id, "The job's id.");
  f.add("raw_job_id", &Self::raw_job_id, "The job's own id, also in an array.");
  f.add("array_job_id", &Self::array_job_id, "The id of the job array.");
  f.add("array_task_id", &Self::array_task_id, "The index within the job array.");
  f.add("num_tasks", &Self::num_tasks, "The number of processes.");
  f.add("num_nodes", &Self::num_nodes, "The number of hosts.");
  f.add("node", &Self::node, "This host's position among them.");
  f.add("global_rank", &Self::global_rank, "This process's rank in the job.");
  f.add("local_rank", &Self::local_rank, "This process's rank on its host.");
}

void EnvironmentLSFInformationConfig::describe(Fields<EnvironmentLSFInformationConfig>& f) {
  using Self = EnvironmentLSFInformationConfig;
  f.doc("The LSF job.");
  f.add("hostname", &Self::hostname, "This host.");
  f.add("hostnames", &Self::hostnames, "The job's hosts.");
  f.add("job_id", &Self::job_id, "The job's id.");
  f.add("array_job_id", &Self::array_job_id, "The id of the job array.");
  f.add("array_task_id", &Self::array_task_id, "The index within the job array.");
  f.add("num_tasks", &Self::num_tasks, "The number of processes.");
  f.add("num_nodes", &Self::num_nodes, "The number of hosts.");
  f.add("node", &Self::node, "This host's position among them.");
  f.add("global_rank", &Self::global_rank, "This process's rank in the job.");
  f.add("local_rank", &Self::local_rank, "This process's rank on its host.");
}

void GitRepositoryConfig::describe(Fields<GitRepositoryConfig>& f) {
  using Self = GitRepositoryConfig;
  f.doc("The git repository that a run started in.");
  f.add("is_git_repo", &Self::is_git_repo, "Whether there is one.");
  f.add("branch", &Self::branch, "The branch, unless HEAD is detached.");
  f.add("commit_hash", &Self::commit_hash, "The commit's hash.");
  f.add("commit_message", &Self::commit_message, "The commit's message.");
  f.add("author", &Self::author, "The commit's author, as `Name <email>`.");
  f.add("commit_date", &Self::commit_date, "The commit's date in ISO 8601.");
  f.add("remote_url", &Self::remote_url, "The URL of `origin`, without credentials.");
  f.add("is_dirty", &Self::is_dirty, "Whether tracked files have changed.");
}

void EnvironmentPackageConfig::describe(Fields<EnvironmentPackageConfig>& f) {
  using Self = EnvironmentPackageConfig;
  f.doc("An installed Python distribution.");
  f.add("name", &Self::name, "Its name.");
  f.add("version", &Self::version, "Its version, cut to three numbers.");
  f.add("path", &Self::path, "The folder that it is installed in.");
  f.add("summary", &Self::summary, "What it is for.");
  f.add("author", &Self::author, "Its author.");
  f.add("license", &Self::license, "The first line of its licence.");
  f.add("requires", &Self::requirements, "The distributions that it needs.");
}

void EnvironmentClassInformationConfig::describe(Fields<EnvironmentClassInformationConfig>& f) {
  using Self = EnvironmentClassInformationConfig;
  f.doc("Where a class comes from.");
  f.add("name", &Self::name, "Its name.");
  f.add("module", &Self::module, "Its module or namespace.");
  f.add("full_name", &Self::full_name, "Its qualified name.");
  f.add("file_path", &Self::file_path, "The file that defines it.");
  f.add("source_file_path", &Self::source_file_path, "The source of that file.");
}

void EnvironmentSnapshotConfig::describe(Fields<EnvironmentSnapshotConfig>& f) {
  using Self = EnvironmentSnapshotConfig;
  f.doc("nshrunner's copy of the code.");
  f.add("snapshot_dir", &Self::snapshot_dir, "The copy's folder.");
  f.add("modules", &Self::modules, "The copied modules.");
}

void EnvironmentConfig::describe(Fields<EnvironmentConfig>& f) {
  using Self = EnvironmentConfig;
  f.doc("Where, and with what code, a run took place.");
  f.add("cwd", &Self::cwd, "The working folder.");
  f.add("snapshot", &Self::snapshot, "nshrunner's copy of the code.");
  f.add("python_executable", &Self::python_executable, "The interpreter.");
  f.add("python_path", &Self::python_path, "Its search path.");
  f.add("python_version", &Self::python_version, "Its version.");
  f.add("python_packages", &Self::python_packages, "Its installed distributions.");
  f.add("config", &Self::config, "The trainer config's class.");
  f.add("model", &Self::model, "The model's class.");
  f.add("datamodule", &Self::datamodule, "The datamodule's class.");
  f.add("linux", &Self::operating_system, "The operating system.");
  f.add("hardware", &Self::hardware, "The hardware.");
  f.add("slurm", &Self::slurm, "The SLURM job.");
  f.add("lsf", &Self::lsf, "The LSF job.");
  f.add("base_dir", &Self::base_dir, "The run's folder.");
  f.add("log_dir", &Self::log_dir, "Its folder for logs.");
  f.add("checkpoint_dir", &Self::checkpoint_dir, "Its folder for checkpoints.");
  f.add("stdio_dir", &Self::stdio_dir, "Its folder for console output.");
  f.add("seed", &Self::seed, "The global seed.");
  f.add("seed_workers", &Self::seed_workers, "Whether loaders' workers are seeded.");
  f.add("git", &Self::git, "The git repository.");
}

}  // namespace nt
