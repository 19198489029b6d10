"""The plugins that decide how checkpoints are stored."""

from abc import ABC, abstractmethod
from typing import Any

from nshtrainer import _native
from nshtrainer.checkpoint._pickling import AnyPath, read

__all__ = ["AsyncCheckpointIO", "CheckpointIO", "TorchCheckpointIO"]


class CheckpointIO(ABC):
    """Subclass this to store checkpoints your own way. It runs on the training thread."""

    @abstractmethod
    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: AnyPath, storage_options: Any = None
    ) -> None:
        """Stores a checkpoint; its metadata and links follow when this returns."""

    @abstractmethod
    def load_checkpoint(
        self, path: AnyPath, map_location: Any = None, weights_only: bool | None = None
    ) -> Any:
        """Reads a checkpoint."""

    @abstractmethod
    def remove_checkpoint(self, path: AnyPath) -> None:
        """Removes a checkpoint that is no longer wanted."""

    def teardown(self) -> None:  # noqa: B027
        """Called when an entry point ends."""


class TorchCheckpointIO(CheckpointIO):
    """Writes `torch.save` files atomically, on the training thread."""

    weights_only: bool | None = None
    """What `load_checkpoint` assumes; False lets a file that you trust run code as it loads."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: AnyPath, storage_options: Any = None
    ) -> None:
        if storage_options is not None:
            raise TypeError(f"{type(self).__name__} takes no storage_options")
        _native.checkpoint.save(checkpoint, path, None, TorchCheckpointIO())

    def load_checkpoint(
        self, path: AnyPath, map_location: Any = None, weights_only: bool | None = None
    ) -> Any:
        return read(path, map_location, self.weights_only if weights_only is None else weights_only)

    def remove_checkpoint(self, path: AnyPath) -> None:
        _native.checkpoint.remove(path, False)


class AsyncCheckpointIO(TorchCheckpointIO):
    """Has the trainer copy the tensors and write them while training goes on. The default."""

    def __init__(self, checkpoint_io: CheckpointIO | None = None) -> None:
        if checkpoint_io is not None and type(checkpoint_io) is not TorchCheckpointIO:
            raise _native.MisconfigurationException(
                f"{type(checkpoint_io).__name__} is written in Python, so it runs on the training "
                "thread: pass it as a plugin itself, without AsyncCheckpointIO"
            )
