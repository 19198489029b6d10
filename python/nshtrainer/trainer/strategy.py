"""How a run's processes talk to each other."""

from typing import Any, TypeVar

import torch

_T = TypeVar("_T")


class SingleDeviceStrategy:
    """One process on one device, for which every collective operation is the identity."""

    global_rank = local_rank = node_rank = 0
    world_size = 1
    is_global_zero = True

    def __init__(self, root_device: torch.device) -> None:
        self.root_device = root_device

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("optimizers", "lr_scheduler_configs"):
            raise AttributeError(f"the strategy holds no {name}; assign trainer.{name}")
        super().__setattr__(name, value)

    def barrier(self, name: str | None = None) -> None:
        """Waits for every process."""

    def broadcast(self, obj: _T, src: int = 0) -> _T:
        """The object of process `src`."""
        return obj

    def reduce(self, tensor: _T, group: Any = None, reduce_op: Any = "mean") -> _T:
        """The tensor reduced over all processes."""
        return tensor

    def reduce_boolean_decision(self, decision: bool, all: bool = True) -> bool:
        """Whether all, or any, of the processes decided so."""
        return decision

    def all_gather(self, tensor: _T, group: Any = None, sync_grads: bool = False) -> _T:
        """The tensor; only with several processes does it gain a first dimension."""
        return tensor

    def all_gather_object(self, obj: _T, group: Any = None) -> list[_T]:
        """Each process's object, in rank order."""
        return [obj]
