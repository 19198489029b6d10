"""Lightning's checkpoint callback."""

import os
from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal

from nshtrainer import _native
from nshtrainer.callbacks.checkpoint.base import TopCheckpoints
from nshtrainer.utilities.exceptions import MisconfigurationException

# Ways to customise Lightning's, which the engine would never look at.
_LIGHTNING_EXTENSION_POINTS = (
    "CHECKPOINT_EQUALS_CHAR",
    "CHECKPOINT_JOIN_CHAR",
    "CHECKPOINT_NAME_LAST",
    "FILE_EXTENSION",
    "STARTING_VERSION",
    "format_checkpoint_name",
    "_remove_checkpoint",
    "_save_checkpoint",
)


class ModelCheckpoint(TopCheckpoints):
    """Keeps the top checkpoints by a metric, or the newest, with Lightning's arguments."""

    def __init__(
        self,
        dirpath: str | os.PathLike[str] | None = None,
        filename: str | None = None,
        monitor: str | None = None,
        verbose: bool = False,
        save_last: bool | Literal["link"] | None = None,
        save_top_k: int = 1,
        save_on_exception: bool = False,
        save_weights_only: bool = False,
        mode: Literal["min", "max"] = "min",
        auto_insert_metric_name: bool = True,
        every_n_train_steps: int | None = None,
        train_time_interval: timedelta | None = None,
        every_n_epochs: int | None = None,
        save_on_train_epoch_end: bool | None = None,
        enable_version_counter: bool = True,
    ) -> None:
        self._arguments: dict[str, Any] = {
            "dirpath": None if dirpath is None else os.fspath(dirpath),
            "filename": filename,
            "monitor": monitor,
            "verbose": verbose,
            "save_last": bool(save_last),  # A state that is saved twice is always hard-linked.
            "save_top_k": save_top_k,
            "save_on_exception": save_on_exception,
            "save_weights_only": save_weights_only,
            "mode": mode,
            "auto_insert_metric_name": auto_insert_metric_name,
            "every_n_train_steps": every_n_train_steps,
            "train_time_interval": train_time_interval and train_time_interval.total_seconds(),
            "every_n_epochs": every_n_epochs,
            "save_on_train_epoch_end": save_on_train_epoch_end,
            "enable_version_counter": enable_version_counter,
        }
        super().__init__(self._build(None))

    def _build(self, recipe: Any) -> Any:
        return _native.ModelCheckpoint(self._arguments)

    def __getattr__(self, name: str) -> Any:
        if name in vars(self).get("_arguments", ()):
            return self._arguments[name]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "dirpath" and name in vars(self).get("_arguments", ()):
            raise AttributeError(f"{name} is fixed once the callback is built; pass it instead")
        super().__setattr__(name, value)

    @property
    def monitor(self) -> str | None:
        monitor: str | None = self._arguments["monitor"]
        return monitor

    @property
    def kth_best_model_path(self) -> str:
        """The worst checkpoint kept, or empty text if there is none."""
        return str(next(reversed(self._kept()), ""))

    @property
    def last_model_path(self) -> str:
        """The path of `last.ckpt`, or empty text until it is saved."""
        return str(self._native.last_path() or "")

    def format_checkpoint_name(
        self,
        metrics: Mapping[str, Any],
        filename: str | None = None,
        ver: int | None = None,
        prefix: str | None = None,
    ) -> str:
        """The path of a checkpoint that is saved with these values."""
        values = {key: x.item() if hasattr(x, "item") else x for key, x in metrics.items()}
        pattern = filename or self.filename or "{epoch}-{step}"
        stem = _native.checkpoint.format_file_name(pattern, values, self.auto_insert_metric_name)
        parts = filter(None, (prefix, stem, None if ver is None else f"v{ver}"))
        return os.path.join(self.dirpath or "", "-".join(parts) + ".ckpt")

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        own = ModelCheckpoint.format_checkpoint_name.__get__(self)
        for name in _LIGHTNING_EXTENSION_POINTS:
            if getattr(self, name, own) != own:
                raise MisconfigurationException(
                    f"{type(self).__name__}.{name} would have no effect; name the files with "
                    "filename, and store them your own way with a CheckpointIO plugin"
                )
        if self.dirpath is None:
            # Ranks that numbered a logger's folder at different times may disagree.
            self.dirpath = os.path.join(trainer.strategy.broadcast(trainer.log_dir), "checkpoints")
        super().setup(trainer, pl_module, stage)
