"""The schedules that are wholly described by their C++ tables."""

from nshtrainer._config import fields
from nshtrainer.lr_scheduler._curve import _CurveConfigBase
from nshtrainer.lr_scheduler.base import lr_scheduler_registry

__all__ = [
    "CosineAnnealingLRConfig",
    "ExponentialLRConfig",
    "LinearLRConfig",
    "MultiStepLRConfig",
    "OneCycleLRConfig",
    "StepLRConfig",
    "WarmupStableDecayLRConfig",
]


@lr_scheduler_registry.register
class CosineAnnealingLRConfig(fields.CosineAnnealingLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class ExponentialLRConfig(fields.ExponentialLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class LinearLRConfig(fields.LinearLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class MultiStepLRConfig(fields.MultiStepLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class OneCycleLRConfig(fields.OneCycleLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class StepLRConfig(fields.StepLRConfig, _CurveConfigBase): ...


@lr_scheduler_registry.register
class WarmupStableDecayLRConfig(fields.WarmupStableDecayLRConfig, _CurveConfigBase): ...
