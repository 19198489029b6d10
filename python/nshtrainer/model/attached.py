"""What a module knows of the trainer that runs it."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, Any

import torch

from nshtrainer import _native

if TYPE_CHECKING:
    from nshtrainer.trainer.trainer import Trainer


class AttachedModule(torch.nn.Module):
    """A module with a trainer, which its copies and pickles leave behind."""

    _trainer: Trainer | None = None

    @property
    def trainer(self) -> Trainer:
        """The trainer; raises a RuntimeError if there is none."""
        if self._trainer is None:
            raise RuntimeError(f"{type(self).__name__} is not attached to a Trainer")
        return self._trainer

    @trainer.setter
    def trainer(self, trainer: Trainer | None) -> None:
        for module in self.modules():
            if isinstance(module, AttachedModule):
                module._trainer = trainer

    @property
    def current_epoch(self) -> int:
        """The epoch being run, from 0."""
        return self._trainer.current_epoch if self._trainer else 0

    @property
    def global_step(self) -> int:
        """The optimizer steps taken."""
        return self._trainer.global_step if self._trainer else 0

    @property
    def global_rank(self) -> int:
        """This process's index among all."""
        return self._trainer.global_rank if self._trainer else 0

    @property
    def local_rank(self) -> int:
        """This process's index on its machine."""
        return self._trainer.local_rank if self._trainer else 0

    @property
    def logger(self) -> Any:
        """The trainer's first logger, or None."""
        return self._trainer.logger if self._trainer else None

    @property
    def loggers(self) -> list[Any]:
        """The trainer's loggers."""
        return self._trainer.loggers if self._trainer else []

    @property
    def profiler(self) -> Any:
        """The trainer's profiler, whose `profile(name)` measures a block."""
        return self.trainer.profiler

    def print(self, *args: Any, **kwargs: Any) -> None:
        """Prints in the first process, without garbling the progress bar."""
        if self.global_rank == 0:
            _native.clear_status()
            builtins.print(*args, **kwargs)

    def all_gather(self, data: Any, group: Any = None, sync_grads: bool = False) -> Any:
        """Each process's tensors, stacked; in a single process, the tensors themselves."""
        return self.trainer.strategy.all_gather(data, group, sync_grads)

    def __getstate__(self) -> dict[str, Any]:
        state: dict[str, Any] = super().__getstate__()  # type: ignore[no-untyped-call]
        state.pop("_trainer", None)
        return state
