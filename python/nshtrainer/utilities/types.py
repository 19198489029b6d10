"""The type aliases that scripts use in their annotations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import torch

STEP_OUTPUT: TypeAlias = torch.Tensor | Mapping[str, Any] | None
TRAIN_DATALOADERS: TypeAlias = Any
EVAL_DATALOADERS: TypeAlias = Any
OptimizerLRScheduler: TypeAlias = Any
OptimizerLRSchedulerConfig: TypeAlias = dict[str, Any]
LRSchedulerConfigType: TypeAlias = dict[str, Any]
LRSchedulerTypeUnion: TypeAlias = torch.optim.lr_scheduler.LRScheduler


@dataclass
class LRSchedulerConfig:
    """A scheduler, and when the loop steps it."""

    scheduler: Any
    name: str | None = None
    interval: Literal["epoch", "step"] = "epoch"
    frequency: int = 1
    reduce_on_plateau: bool = False
    monitor: str | None = None
    strict: bool = True

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if on_change := vars(self).get("_on_change"):  # A running trainer's.
            on_change()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_on_change": None}
