"""A linear warm-up, and then a cosine decay."""

from typing import Any

from torch.optim import Optimizer

from nshtrainer._config import fields
from nshtrainer.lr_scheduler._curve import CurveLR, _CurveConfigBase
from nshtrainer.lr_scheduler.base import lr_scheduler_registry
from nshtrainer.util.config.duration import DurationConfig, EpochsConfig, StepsConfig

__all__ = ["LinearWarmupCosineAnnealingLR", "LinearWarmupCosineDecayLRSchedulerConfig"]


class LinearWarmupCosineAnnealingLR(CurveLR):
    """The scheduler alone. Its two lengths count calls of `step`, whatever their names say."""

    def __init__(
        self,
        optimizer: Optimizer,
        warmup_epochs: int,
        max_epochs: int,
        warmup_start_lr_factor: float = 0.0,
        eta_min_factor: float = 0.0,
        last_epoch: int = -1,
        should_restart: bool = True,
    ) -> None:
        config = LinearWarmupCosineDecayLRSchedulerConfig(
            warmup_duration=StepsConfig(value=warmup_epochs),
            max_duration=StepsConfig(value=max_epochs),
            warmup_start_lr_factor=warmup_start_lr_factor,
            min_lr_factor=eta_min_factor,
            annealing=should_restart,
        )
        super().__init__(optimizer, config, last_epoch=last_epoch)


@lr_scheduler_registry.register
class LinearWarmupCosineDecayLRSchedulerConfig(
    fields.LinearWarmupCosineDecayLRSchedulerConfig, _CurveConfigBase
):
    def create_scheduler_impl(
        self, optimizer: Optimizer, lightning_module: Any
    ) -> LinearWarmupCosineAnnealingLR:
        """The scheduler; the module is consulted only for a duration in epochs."""

        def steps(duration: DurationConfig) -> int:
            if isinstance(duration, EpochsConfig):
                duration = duration.to_steps(self.compute_num_steps_per_epoch(lightning_module))
            return duration.value

        return LinearWarmupCosineAnnealingLR(
            optimizer,
            steps(self.warmup_duration),
            steps(self.max_duration),
            self.warmup_start_lr_factor,
            self.min_lr_factor,
            should_restart=self.annealing,
        )
