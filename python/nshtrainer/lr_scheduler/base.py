"""The base of every scheduler config, and their registry."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from nshtrainer import _native
from nshtrainer._config import Config, Registry

__all__ = [
    "LRSchedulerConfig",
    "LRSchedulerConfigBase",
    "LRSchedulerMetadata",
    "lr_scheduler_registry",
]


class _Interval(TypedDict):
    interval: Literal["epoch", "step"]


class LRSchedulerMetadata(_Interval, total=False):
    """When the loop steps a scheduler, and under what name its rates are logged."""

    name: str | None
    frequency: int
    reduce_on_plateau: bool
    monitor: str | None
    strict: bool


class LRSchedulerConfigBase(Config, ABC):
    """The base of a config that builds a learning rate scheduler."""

    @abstractmethod
    def metadata(self) -> LRSchedulerMetadata:
        """The settings for whichever keys `create_scheduler_impl` leaves unset."""

    @abstractmethod
    def create_scheduler_impl(
        self, optimizer: Optimizer, lightning_module: Any
    ) -> LRScheduler | Mapping[str, Any]:
        """The scheduler, or a mapping that holds it under `scheduler`."""

    def create_scheduler(self, optimizer: Optimizer, lightning_module: Any) -> dict[str, Any]:
        """What `configure_optimizers` returns under `lr_scheduler`."""
        created = self.create_scheduler_impl(optimizer, lightning_module)
        given = created if isinstance(created, Mapping) else {"scheduler": created}
        return {**self.metadata(), **given}

    def compute_num_steps_per_epoch(self, lightning_module: Any) -> int:
        """The updates in one epoch, for which the training data is loaded if need be."""
        updates: int | None = lightning_module.trainer.updates_per_epoch
        if updates is None:
            raise _native.MisconfigurationException(
                f"{type(self).__name__} needs the steps in an epoch, but the training loader has "
                "no length; give each duration as a StepsConfig"
            )
        return updates


lr_scheduler_registry = Registry(LRSchedulerConfigBase, kind="lr_scheduler")
LRSchedulerConfig: TypeAlias = Annotated[LRSchedulerConfigBase, lr_scheduler_registry]
