"""Checkpoint files, their metadata, and the plugins that store them."""

from nshtrainer.checkpoint.files import (
    link_checkpoint,
    load_checkpoint,
    remove_checkpoint,
    save_checkpoint,
    verify_checkpoint,
)
from nshtrainer.checkpoint.io import AsyncCheckpointIO, CheckpointIO, TorchCheckpointIO
from nshtrainer.checkpoint.metadata import CheckpointMetadata

__all__ = [
    "AsyncCheckpointIO",
    "CheckpointIO",
    "CheckpointMetadata",
    "TorchCheckpointIO",
    "link_checkpoint",
    "load_checkpoint",
    "remove_checkpoint",
    "save_checkpoint",
    "verify_checkpoint",
]
