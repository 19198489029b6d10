"""Lengths of training, in steps or in epochs."""

from typing import Annotated, TypeAlias

from pydantic import Field

from nshtrainer import _native
from nshtrainer._config import Config, fields, to_tree

__all__ = ["DurationConfig", "EpochsConfig", "StepsConfig"]


class StepsConfig(fields.StepsConfig, Config):
    def to_steps(self, steps_per_epoch: int) -> "StepsConfig":
        """This same duration."""
        return self


class EpochsConfig(fields.EpochsConfig, Config):
    def to_steps(self, steps_per_epoch: int) -> StepsConfig:
        """The same length in steps, rounded up."""
        return StepsConfig(value=_native.epochs_to_steps(to_tree(self), steps_per_epoch))


DurationConfig: TypeAlias = Annotated[StepsConfig | EpochsConfig, Field(discriminator="kind")]
