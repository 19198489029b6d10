"""Skipping updates whose gradients are too large."""

from dataclasses import dataclass
from typing import Any

import torch

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


@dataclass
class SkippedSteps:
    """The `grad_skipped_steps` of a module that has no metric of its own under that name."""

    total: int = 0

    def compute(self) -> torch.Tensor:
        """The updates skipped so far."""
        return torch.tensor(float(self.total))


class GradientSkippingCallback(ConfiguredCallback, native="GradientSkippingCallback"):
    """Drops the gradients of an update whose norm is above a threshold."""

    @property
    def skipped_steps(self) -> int:
        """The updates skipped so far, those before a resume included."""
        return int(self._native.skipped_steps())

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        if not hasattr(pl_module, "grad_skipped_steps"):
            pl_module.grad_skipped_steps = SkippedSteps()

    def on_before_optimizer_step(self, trainer: Any, pl_module: Any, optimizer: Any) -> None:
        before = self.skipped_steps
        super().on_before_optimizer_step(trainer, pl_module, optimizer)
        metric = getattr(pl_module, "grad_skipped_steps", None)
        if isinstance(metric, SkippedSteps):
            metric.total = self.skipped_steps
        elif metric is not None:
            metric.update(self.skipped_steps - before)


@callback_registry.register
class GradientSkippingCallbackConfig(fields.GradientSkippingCallbackConfig, NativeCallbackConfig):
    pass
