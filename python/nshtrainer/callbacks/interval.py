"""Calling a function every so many steps or epochs."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, Literal

from nshtrainer import _native
from nshtrainer.callbacks.native import NativeCallback

Split = Literal["train", "val", "test", "predict"]
Function = Callable[[Any, Any], Any]

_ALL_SPLITS: Sequence[Split] = ("train", "val", "test", "predict")


class IntervalCallback(NativeCallback):
    """Calls `function(trainer, module)` by step or, if `step_interval` is None, by epoch."""

    def __init__(
        self,
        function: Function,
        *,
        step_interval: int | None = None,
        epoch_interval: int | None = None,
        skip_first: bool = False,
        splits: Sequence[Split] = _ALL_SPLITS,
    ) -> None:
        if step_interval is None and epoch_interval is None:
            raise ValueError("give step_interval or epoch_interval")
        self.function = function
        unit, interval = (
            ("epoch", epoch_interval) if step_interval is None else ("step", step_interval)
        )
        stages = ["validate" if split == "val" else split for split in splits]
        self._options = (unit, interval, skip_first, stages)
        super().__init__(self._build(None))

    def _build(self, recipe: Any) -> Any:
        # C++ must not keep this object alive, since the collector cannot see that.
        owner = weakref.proxy(self)
        return _native.interval_callback(lambda: owner.function(*owner._running_in), *self._options)

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        self._running_in = (trainer, pl_module)


class StepIntervalCallback(IntervalCallback):
    """Calls the function as a batch starts, if `global_step` is a multiple of `interval`."""

    def __init__(
        self,
        function: Function,
        *,
        interval: int,
        skip_first: bool = False,
        splits: Sequence[Split] = _ALL_SPLITS,
    ) -> None:
        super().__init__(function, step_interval=interval, skip_first=skip_first, splits=splits)


class EpochIntervalCallback(IntervalCallback):
    """Calls the function as an epoch starts, if `current_epoch` is a multiple of `interval`."""

    def __init__(
        self,
        function: Function,
        *,
        interval: int,
        skip_first: bool = False,
        splits: Sequence[Split] = _ALL_SPLITS,
    ) -> None:
        super().__init__(function, epoch_interval=interval, skip_first=skip_first, splits=splits)
