"""Saving, checking, loading, linking and removing checkpoint files."""

from typing import Any

from nshtrainer import _native
from nshtrainer._config import to_public_tree
from nshtrainer.checkpoint._pickling import AnyPath, existing, read
from nshtrainer.checkpoint.io import CheckpointIO, TorchCheckpointIO
from nshtrainer.checkpoint.metadata import CheckpointMetadata


def save_checkpoint(
    state: Any,
    path: AnyPath,
    metadata: CheckpointMetadata | None = None,
    checkpoint_io: CheckpointIO | None = None,
) -> None:
    """Saves like `torch.save`, but atomically, and fills in the metadata's path and checksum."""
    plugin = checkpoint_io or TorchCheckpointIO()
    _native.checkpoint.save(state, path, to_public_tree(metadata), plugin)


def verify_checkpoint(path: AnyPath) -> bool:
    """Raises an OSError unless the file has its metadata's SHA-256; False if there is none."""
    return bool(_native.checkpoint.verify(existing(path)))


def load_checkpoint(path: AnyPath, map_location: Any = None, weights_only: bool = True) -> Any:
    """Loads like `torch.load`, to the CPU by default, but raises an OSError for a damaged file."""
    verify_checkpoint(path)
    return read(path, map_location, weights_only)


def link_checkpoint(
    filepath: AnyPath, linkpath: AnyPath, *, metadata: bool, remove_existing: bool = True
) -> None:
    """Atomically points a relative link at a checkpoint and, if asked, another at its metadata."""
    _native.checkpoint.link(existing(filepath), linkpath, metadata, remove_existing)


def remove_checkpoint(trainer: Any, filepath: AnyPath, *, metadata: bool) -> None:
    """Removes a checkpoint and, if asked, its metadata: through the trainer, unless it is None."""
    if trainer is None:
        _native.checkpoint.remove(filepath, metadata)
    else:
        trainer.remove_checkpoint(filepath, metadata=metadata)
