#pragma once

#include "nshtrainer/plugins/launch.hpp"

// Each function describes one launcher's work, or gives nothing if it did not start this process.
namespace nt::clusters {

/// A rank that another rank of ours started.
std::optional<Launch> own_launch();
/// A worker of torchrun.
std::optional<Launch> torchrun_launch();
/// A process that was given torchrun's variables by some other means.
std::optional<Launch> plain_launch();
/// A process of Open MPI, MPICH or another launcher that speaks PMI.
std::optional<Launch> mpi_launch();
/// A task of a SLURM step.
std::optional<Launch> srun_launch();
/// A task of LSF's jsrun.
std::optional<Launch> jsrun_launch();
/// A pod of a PyTorchJob.
std::optional<Launch> kubeflow_launch();

/// The innermost launcher of all.
std::optional<Launch> any_launch();
/// A process that the user started, on each machine if there are several.
Launch manual_launch();

}  // namespace nt::clusters
