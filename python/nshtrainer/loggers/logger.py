"""The base of every logger."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any


class Logger(ABC):
    """Records a run's hyperparameters and metrics."""

    @property
    def name(self) -> str | None:
        """The experiment's name."""
        return None

    @property
    def version(self) -> int | str | None:
        """What tells this run from others of the experiment."""
        return None

    @property
    def save_dir(self) -> str | None:
        """The folder that holds the experiment's."""
        return None

    @property
    def log_dir(self) -> str | None:
        """The folder of this run's files."""
        return None

    @abstractmethod
    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        """Records metrics against a step."""

    @abstractmethod
    def log_hyperparams(self, params: Any) -> None:
        """Records settings."""

    def log_graph(self, model: Any, input_array: Any = None) -> None:  # noqa: B027
        """Records the model's graph, if this logger does that."""

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:  # noqa: B027
        """One of this callback's checkpoints is complete."""

    def save(self) -> None:  # noqa: B027
        """Stores everything recorded so far."""

    def finalize(self, status: str) -> None:
        """An entry point has ended, with the status `success` or `failed`."""
        self.save()
