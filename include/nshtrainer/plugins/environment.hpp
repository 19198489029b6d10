#pragma once

#include <memory>
#include <optional>
#include <string>

#include "nshtrainer/core/cluster.hpp"
#include "nshtrainer/plugins/config.hpp"

namespace nt {

/// The launcher that started this process and the batch job that it is in, as its environment
/// variables tell. Either may be absent.
NT_API std::shared_ptr<ClusterEnvironment> detect_cluster();

/// Ignores SLURM, LSF and MPI, so that each of their tasks is a run of its own.
struct NT_API LightningEnvironmentPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<LightningEnvironmentPlugin>& f);
};

/// Says how a SLURM job is requeued.
struct NT_API SLURMEnvironmentPlugin {
  bool auto_requeue = true;
  std::optional<std::string> requeue_signal;

  /// Builds the plugin.
  std::shared_ptr<Plugin> create(const RunSettings& settings) const;
  static void describe(Fields<SLURMEnvironmentPlugin>& f);
};

/// Takes the batch job to be LSF's.
struct NT_API LSFEnvironmentPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<LSFEnvironmentPlugin>& f);
};

/// Requires that `mpirun` or `mpiexec` started the ranks.
struct NT_API MPIEnvironmentPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<MPIEnvironmentPlugin>& f);
};

/// Requires that `torchrun` started the ranks.
struct NT_API TorchElasticEnvironmentPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<TorchElasticEnvironmentPlugin>& f);
};

/// Requires that this is a pod of a Kubeflow `PyTorchJob`.
struct NT_API KubeflowEnvironmentPlugin {
  /// Builds the plugin.
  static std::shared_ptr<Plugin> create(const RunSettings& settings);
  static void describe(Fields<KubeflowEnvironmentPlugin>& f);
};

}  // namespace nt
