"""What is known of a checkpoint without opening it."""

from datetime import datetime

from typing_extensions import Self

from nshtrainer import _environment, _native  # noqa: F401
from nshtrainer._config import Config, fields
from nshtrainer.checkpoint._pickling import AnyPath, existing

__all__ = ["CheckpointMetadata"]


class CheckpointMetadata(fields.CheckpointMetadata, Config):
    checkpoint_timestamp: datetime  # type: ignore[assignment]
    start_timestamp: datetime | None  # type: ignore[assignment]

    @classmethod
    def from_file(cls, path: AnyPath) -> Self:
        """Reads a `.metadata.json` file."""
        return cls.model_validate(_native.checkpoint.read_metadata(existing(path)))

    @classmethod
    def from_ckpt_path(cls, checkpoint_path: AnyPath) -> Self:
        """Reads the metadata of a checkpoint, or of the one that a link leads to."""
        try:
            return cls.model_validate(_native.checkpoint.metadata_of(checkpoint_path))
        except _native.IoError:
            existing(_native.checkpoint.metadata_path(checkpoint_path))
            raise
