"""Adapts a C++ learning rate curve to torch's scheduler class."""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler

from nshtrainer import _native
from nshtrainer._config import to_tree
from nshtrainer.lr_scheduler.base import LRSchedulerConfigBase, LRSchedulerMetadata


class CurveLR(LRScheduler):
    """Follows a built-in config's curve, with the same state as the C++ scheduler."""

    def __init__(
        self,
        optimizer: Optimizer,
        config: LRSchedulerConfigBase,
        updates_per_epoch: Callable[[], int | None] = lambda: None,
        last_epoch: int = -1,
    ) -> None:
        self._curve = _native.LRCurve(to_tree(config), updates_per_epoch)
        _set_momentum(optimizer, self._curve.momentum(last_epoch + 1))
        divisor = self._curve.initial_divisor
        for group in optimizer.param_groups:
            # As in torch, `max_lr` marks an `initial_lr` that is already divided.
            if divisor != 1 and not {"initial_lr", "max_lr"} <= group.keys():
                group["max_lr"] = group.get("initial_lr", group["lr"])
                group["initial_lr"] = group["max_lr"] / divisor
                group["lr"] = group["lr"] / divisor
        self.lr_scales = [1.0] * len(optimizer.param_groups)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float | Tensor]:
        """Each group's rate at `last_epoch`."""
        current = [group["lr"] for group in self.optimizer.param_groups]
        last = self.base_lrs if self.last_epoch == 0 else getattr(self, "_last_lr", current)
        return self._advance(last, current)

    def _get_closed_form_lr(self) -> list[float | Tensor]:
        """What `SequentialLR` starts from: the rates with no outside change."""
        self.lr_scales = [1.0] * len(self.base_lrs)
        return self._advance(self.base_lrs, self.base_lrs)

    def _advance(self, last: list[Any], current: list[Any]) -> list[float | Tensor]:
        if len(current) != len(self.base_lrs):
            raise _native.MisconfigurationException(
                "the optimizer's parameter groups have changed; create its scheduler again"
            )
        groups = zip(self.base_lrs, last, self.lr_scales, current, strict=True)
        places = [self._curve.advance(*group, self.last_epoch) for group in groups]
        self.lr_scales = [scale for _, scale in places]
        _set_momentum(self.optimizer, self._curve.momentum(self.last_epoch))
        return [rate for rate, _ in places]

    def state_dict(self) -> dict[str, Any]:
        """The place on the curve, as plain data."""
        return {key: value for key, value in super().state_dict().items() if key != "_curve"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restores the place on the curve, also from the state of a twin in torch."""
        if len(state_dict.get("base_lrs", ())) != len(self.base_lrs):
            raise _native.MisconfigurationException(
                "the saved scheduler is of another kind, or has other parameter groups"
            )
        super().load_state_dict({"lr_scales": [1.0] * len(self.base_lrs), **state_dict})


def _set_momentum(optimizer: Optimizer, momentum: float | None) -> None:
    if momentum is None:
        return
    for group in optimizer.param_groups:
        if "betas" in group:
            group["betas"] = (momentum, *group["betas"][1:])
        elif "momentum" in group:
            group["momentum"] = momentum
        else:
            raise _native.MisconfigurationException(
                f"{type(optimizer).__name__} has no momentum to schedule; "
                "set cycle_momentum to False"
            )


class _CurveConfigBase(LRSchedulerConfigBase):
    """The base of the built-in configs whose rates depend only on the steps taken."""

    def metadata(self) -> LRSchedulerMetadata:
        """A curve advances after every update."""
        return {"interval": "step"}

    def create_scheduler_impl(self, optimizer: Optimizer, lightning_module: Any) -> LRScheduler:
        """The scheduler; the module is consulted only for a duration in epochs."""
        return CurveLR(optimizer, self, lambda: self.compute_num_steps_per_epoch(lightning_module))
