"""Learning rate schedulers and their configs."""

from nshtrainer.lr_scheduler.base import (
    LRSchedulerConfig,
    LRSchedulerConfigBase,
    LRSchedulerMetadata,
    lr_scheduler_registry,
)
from nshtrainer.lr_scheduler.curves import (
    CosineAnnealingLRConfig,
    ExponentialLRConfig,
    LinearLRConfig,
    MultiStepLRConfig,
    OneCycleLRConfig,
    StepLRConfig,
    WarmupStableDecayLRConfig,
)
from nshtrainer.lr_scheduler.linear_warmup_cosine import (
    LinearWarmupCosineAnnealingLR,
    LinearWarmupCosineDecayLRSchedulerConfig,
)
from nshtrainer.lr_scheduler.reduce_lr_on_plateau import ReduceLROnPlateau, ReduceLROnPlateauConfig

__all__ = [
    "CosineAnnealingLRConfig",
    "ExponentialLRConfig",
    "LRSchedulerConfig",
    "LRSchedulerConfigBase",
    "LRSchedulerMetadata",
    "LinearLRConfig",
    "LinearWarmupCosineAnnealingLR",
    "LinearWarmupCosineDecayLRSchedulerConfig",
    "MultiStepLRConfig",
    "OneCycleLRConfig",
    "ReduceLROnPlateau",
    "ReduceLROnPlateauConfig",
    "StepLRConfig",
    "WarmupStableDecayLRConfig",
    "lr_scheduler_registry",
]
