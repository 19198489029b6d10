"""The cluster environments under Lightning's names, and the base of your own."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from nshtrainer import _native
from nshtrainer._config import to_tree
from nshtrainer.trainer.plugin import environment as configs
from nshtrainer.trainer.plugin.base import PluginConfigBase


class ClusterEnvironment(ABC):
    """Tells a process how it was started, and how to get its job back into the queue."""

    @property
    @abstractmethod
    def creates_processes_externally(self) -> bool:
        """Whether a launcher starts every rank; if not, this process starts its machine's."""

    @property
    @abstractmethod
    def main_address(self) -> str:
        """The machine of rank 0."""

    @property
    @abstractmethod
    def main_port(self) -> int:
        """A free port on that machine."""

    @abstractmethod
    def world_size(self) -> int:
        """The number of ranks that the launcher started."""

    @abstractmethod
    def global_rank(self) -> int:
        """This process's number among them."""

    @abstractmethod
    def local_rank(self) -> int:
        """This process's number on its machine."""

    @abstractmethod
    def node_rank(self) -> int:
        """This machine's number."""

    def job_id(self) -> str | None:
        """The batch job's id, which it keeps when it is requeued."""
        return None

    def requeue_signals(self) -> Sequence[int]:
        """The signals that ask the run to save and requeue."""
        return ()

    def requeue(self) -> None:
        """Puts the job back in the queue; called on rank 0, once its checkpoint is complete."""
        raise NotImplementedError("an environment with requeue_signals must define requeue")

    def _native_launch(self) -> Any:
        """The engine's object that can answer the abstract methods, if there is one."""
        return None


class _BuiltIn(ClusterEnvironment):
    def __init__(self, config: PluginConfigBase) -> None:
        self._config = config

    @property
    def _engine(self) -> Any:
        return _native.cluster.create(to_tree(self._config))

    @property
    def creates_processes_externally(self) -> bool:
        return bool(self._engine.launches_ranks())

    @property
    def main_address(self) -> str:
        return str(self._engine.rendezvous(self._engine.ranks()).host)

    @property
    def main_port(self) -> int:
        return int(self._engine.rendezvous(self._engine.ranks()).port)

    def world_size(self) -> int:
        return int(self._engine.ranks().world_size)

    def global_rank(self) -> int:
        return int(self._engine.ranks().global_rank)

    def local_rank(self) -> int:
        return int(self._engine.ranks().local_rank)

    def node_rank(self) -> int:
        return int(self._engine.ranks().node_rank)

    def job_id(self) -> str | None:
        job: str | None = self._engine.job_id()
        return job

    def requeue_signals(self) -> Sequence[int]:
        return [int(number) for number in self._engine.requeue_signals()]

    def requeue(self) -> None:
        self._engine.requeue()

    def _native_launch(self) -> Any:
        methods = ClusterEnvironment.__abstractmethods__
        overridden = any(getattr(type(self), m) is not getattr(_BuiltIn, m) for m in methods)
        return None if overridden else self._engine


class SLURMEnvironment(_BuiltIn):
    """Says how a SLURM job is requeued."""

    def __init__(
        self, auto_requeue: bool = True, requeue_signal: signal.Signals | None = None
    ) -> None:
        name: Any = None if requeue_signal is None else signal.Signals(requeue_signal).name
        config = configs.SLURMEnvironmentPlugin(auto_requeue=auto_requeue, requeue_signal=name)
        super().__init__(config)


class LightningEnvironment(_BuiltIn):
    """Ignores SLURM, LSF and MPI, so that each of their tasks is a run of its own."""

    def __init__(self) -> None:
        super().__init__(configs.LightningEnvironmentPlugin())


class LSFEnvironment(_BuiltIn):
    """Takes the batch job to be LSF's."""

    def __init__(self) -> None:
        super().__init__(configs.LSFEnvironmentPlugin())


class MPIEnvironment(_BuiltIn):
    """Requires that `mpirun` or `mpiexec` started the ranks."""

    def __init__(self) -> None:
        super().__init__(configs.MPIEnvironmentPlugin())


class TorchElasticEnvironment(_BuiltIn):
    """Requires that `torchrun` started the ranks."""

    def __init__(self) -> None:
        super().__init__(configs.TorchElasticEnvironmentPlugin())


class KubeflowEnvironment(_BuiltIn):
    """Requires that this is a pod of a Kubeflow `PyTorchJob`."""

    def __init__(self) -> None:
        super().__init__(configs.KubeflowEnvironmentPlugin())
