"""The best, last and on-exception checkpoints."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from typing_extensions import Self

from nshtrainer import _native
from nshtrainer._config import fields, to_tree
from nshtrainer.callbacks.base import (
    CallbackConfig,
    CallbackConfigBase,
    NativeCallbackConfig,
    callback_registry,
)
from nshtrainer.callbacks.checkpoint.base import BaseCheckpointCallbackConfig, TopCheckpoints
from nshtrainer.callbacks.native import NativeCallback

CheckpointCallbackConfig: TypeAlias = CallbackConfig


class BestCheckpointCallback(TopCheckpoints, native="BestCheckpointCallback"):
    """Judges the run after each validation or, if there is none, each epoch."""


class LastCheckpointCallback(TopCheckpoints, native="LastCheckpointCallback"):
    """Saves after each validation and epoch, at the end of a fit, and when a signal stops it."""

    @property
    def last_model_path(self) -> str:
        """The newest checkpoint, or empty text if there is none."""
        return self.best_model_path


class OnExceptionCheckpointCallback(NativeCallback, native="OnExceptionCheckpointCallback"):
    """Saves a checkpoint when an entry point fails."""


class _NativeCheckpointConfig(BaseCheckpointCallbackConfig):
    """The base of checkpoint configs whose callback is built in C++, unless a subclass does it."""

    def create_checkpoint(self, trainer_config: Any, dirpath: Path) -> Any:
        tree = to_tree(self) | {"dirpath": str(dirpath)}
        return next(iter(_native.create_callbacks(tree, trainer_config._settings())), None)


@callback_registry.register
class BestCheckpointCallbackConfig(fields.BestCheckpointCallbackConfig, _NativeCheckpointConfig):
    pass


@callback_registry.register
class LastCheckpointCallbackConfig(fields.LastCheckpointCallbackConfig, _NativeCheckpointConfig):
    pass


@callback_registry.register
class OnExceptionCheckpointCallbackConfig(
    fields.OnExceptionCheckpointCallbackConfig, NativeCallbackConfig
):
    pass


class CheckpointSavingConfig(fields.CheckpointSavingConfig, CallbackConfigBase):
    def create_callbacks(self, trainer_config: Any) -> Iterable[Any]:
        configs = self.checkpoint_callbacks if self.enabled else []
        return [built for config in configs for built in config.create_callbacks(trainer_config)]

    def disable_(self) -> Self:
        """Turns these checkpoints off."""
        self.enabled = False
        return self
