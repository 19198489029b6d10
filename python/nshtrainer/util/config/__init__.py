"""Configs for values that several components share."""

from nshtrainer.util.config.dtype import DTypeConfig
from nshtrainer.util.config.duration import DurationConfig, EpochsConfig, StepsConfig

__all__ = ["DTypeConfig", "DurationConfig", "EpochsConfig", "StepsConfig"]
