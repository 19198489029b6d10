"""Lowering the rate when a metric stops improving."""

from typing import Any

from torch.optim import Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau

from nshtrainer._config import fields
from nshtrainer.lr_scheduler.base import (
    LRSchedulerConfigBase,
    LRSchedulerMetadata,
    lr_scheduler_registry,
)
from nshtrainer.metrics import MetricConfig
from nshtrainer.util.config.duration import EpochsConfig

__all__ = ["ReduceLROnPlateau", "ReduceLROnPlateauConfig"]


@lr_scheduler_registry.register
class ReduceLROnPlateauConfig(fields.ReduceLROnPlateauConfig, LRSchedulerConfigBase):
    def metadata(self) -> LRSchedulerMetadata:
        """The metric is checked once an epoch."""
        return {"interval": "epoch"}

    def create_scheduler_impl(self, optimizer: Optimizer, lightning_module: Any) -> dict[str, Any]:
        """Torch's own scheduler, and the metric that it watches."""
        metric: MetricConfig | None = self.metric
        if metric is None:
            metric = lightning_module.trainer.hparams.primary_metric
        if metric is None:
            raise AssertionError(
                "a plateau scheduler needs a metric, or the trainer's primary_metric"
            )
        scheduler = ReduceLROnPlateau(
            optimizer,
            mode=metric.mode,
            factor=self.factor,
            patience=_whole_checks(self.patience),
            threshold=self.threshold,
            threshold_mode=self.threshold_mode,
            cooldown=_whole_checks(self.cooldown),
            min_lr=self.min_lr,
            eps=self.eps,
        )
        return {"scheduler": scheduler, "monitor": metric.monitor}


def _whole_checks(count: int | EpochsConfig) -> int:
    return int(count.value) if isinstance(count, EpochsConfig) else count
