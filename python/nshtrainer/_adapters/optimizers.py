"""What `configure_optimizers` returns, and which optimizers the engine may step natively."""

import dataclasses
import sys
from collections.abc import Mapping
from typing import Any

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

from nshtrainer.utilities.exceptions import MisconfigurationException
from nshtrainer.utilities.types import LRSchedulerConfig

_STOCK_CLASSES = (torch.optim.AdamW, torch.optim.Adam, torch.optim.SGD)


def stock_class_name(optimizer: object) -> str | None:
    """The name of the optimizer's class, if that is exactly one that the engine has a rule for."""
    cls: Any = type(optimizer)
    if cls not in _STOCK_CLASSES:
        return None
    # Every layer counts, since a patch that uses functools.wraps looks like the original.
    method = cls.step
    while method is not None:
        code = getattr(method, "__code__", None)
        if code is None or not code.co_filename.startswith(torch.__path__[0]):
            return None
        method = getattr(method, "__wrapped__", None)
    return str(cls.__name__)


def step_hook_tables(optimizer: Any) -> tuple[Mapping[int, Any], ...]:
    """The live tables of hooks that the optimizer's own `step` would call."""
    shared: Any = sys.modules["torch.optim.optimizer"]
    return (
        shared._global_optimizer_pre_hooks,
        shared._global_optimizer_post_hooks,
        optimizer._optimizer_step_pre_hooks,
        optimizer._optimizer_step_post_hooks,
    )


def parse_optimizers(returned: Any) -> tuple[list[Any], list[LRSchedulerConfig]]:
    """The optimizers and schedulers in any of the forms that Lightning accepts."""
    if returned is None:
        return [], []
    if _is_optimizer(returned):
        return [returned], []
    if isinstance(returned, Mapping):
        _refuse_unknown_keys(returned, {"optimizer", "lr_scheduler", "monitor"})
        scheduler = returned.get("lr_scheduler")
        schedulers = [] if scheduler is None else [_parse(scheduler, returned.get("monitor"))]
        return parse_optimizers(returned.get("optimizer"))[0], schedulers
    if not isinstance(returned, list | tuple):
        raise MisconfigurationException(
            f"configure_optimizers returned a {type(returned).__name__}; return an optimizer, a "
            'list of them, ([optimizers], [schedulers]), or {"optimizer": ..., "lr_scheduler": ...}'
        )
    if len(returned) == 2 and isinstance(returned[0], list | tuple):
        listed = returned[1] if isinstance(returned[1], list | tuple) else [returned[1]]
        return parse_optimizers(returned[0])[0], [_parse(entry) for entry in listed]
    parts = [parse_optimizers(item) for item in returned]
    return [o for part in parts for o in part[0]], [s for part in parts for s in part[1]]


def check_schedulers(optimizers: list[Any], schedulers: list[LRSchedulerConfig]) -> None:
    """Raises for a scheduler that would have no effect, or that lacks its metric."""
    for config in schedulers:
        name = type(config.scheduler).__name__
        owner = getattr(config.scheduler, "optimizer", None)
        if owner is not None and not any(_shares_groups(owner, known) for known in optimizers):
            raise MisconfigurationException(
                f"the {name} belongs to an optimizer that configure_optimizers did not return"
            )
        if config.reduce_on_plateau and config.monitor is None:
            raise MisconfigurationException(
                f'the {name} needs a metric; return {{"scheduler": ..., "monitor": "val_loss"}}'
            )


def stepped_by_hand(schedulers: list[LRSchedulerConfig]) -> list[LRSchedulerConfig]:
    """The schedulers under manual optimization, where a plateau one needs no monitor."""
    return [
        dataclasses.replace(config, reduce_on_plateau=False) if config.monitor is None else config
        for config in schedulers
    ]


def _shares_groups(a: Any, b: Any) -> bool:
    return a is b or getattr(a, "param_groups", None) is b.param_groups


def _is_optimizer(value: object) -> bool:
    return hasattr(value, "param_groups") and hasattr(value, "step")


def _refuse_unknown_keys(given: Mapping[str, Any], known: set[str]) -> None:
    if unknown := given.keys() - known:
        raise MisconfigurationException(
            f"configure_optimizers returned the unknown keys {sorted(unknown)}; "
            f"the known ones there are {sorted(known)}"
        )


def _parse(entry: Any, monitor: str | None = None) -> LRSchedulerConfig:
    if isinstance(entry, LRSchedulerConfig):
        return entry
    given = dict(entry) if isinstance(entry, Mapping) else {"scheduler": entry}
    _refuse_unknown_keys(given, {field.name for field in dataclasses.fields(LRSchedulerConfig)})
    if not hasattr(given.get("scheduler"), "state_dict"):
        raise MisconfigurationException(
            f'expected a scheduler or {{"scheduler": ...}}, got {entry}'
        )
    given.setdefault("monitor", monitor)
    given.setdefault("reduce_on_plateau", isinstance(given["scheduler"], ReduceLROnPlateau))
    return LRSchedulerConfig(**given)
