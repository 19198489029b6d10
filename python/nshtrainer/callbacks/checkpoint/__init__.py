"""The callbacks that save checkpoints."""

from nshtrainer.callbacks.checkpoint.base import BaseCheckpointCallbackConfig, CheckpointBase
from nshtrainer.callbacks.checkpoint.model_checkpoint import ModelCheckpoint
from nshtrainer.callbacks.checkpoint.standard import (
    BestCheckpointCallback,
    BestCheckpointCallbackConfig,
    CheckpointCallbackConfig,
    CheckpointSavingConfig,
    LastCheckpointCallback,
    LastCheckpointCallbackConfig,
    OnExceptionCheckpointCallback,
    OnExceptionCheckpointCallbackConfig,
)

__all__ = [
    "BaseCheckpointCallbackConfig",
    "BestCheckpointCallback",
    "BestCheckpointCallbackConfig",
    "CheckpointBase",
    "CheckpointCallbackConfig",
    "CheckpointSavingConfig",
    "LastCheckpointCallback",
    "LastCheckpointCallbackConfig",
    "ModelCheckpoint",
    "OnExceptionCheckpointCallback",
    "OnExceptionCheckpointCallbackConfig",
]
