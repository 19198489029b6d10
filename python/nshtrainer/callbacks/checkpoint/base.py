"""The bases of callbacks that keep the top few checkpoints."""

from __future__ import annotations

import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

import torch

from nshtrainer import _native
from nshtrainer._services import only_warn
from nshtrainer.callbacks.base import CallbackConfigBase
from nshtrainer.callbacks.native import NativeCallback
from nshtrainer.checkpoint.metadata import CheckpointMetadata

if TYPE_CHECKING:
    from nshtrainer.trainer import Trainer, TrainerConfig


class TopCheckpoints(NativeCallback):
    """Tells which files a callback keeps. Each is complete once its path is returned."""

    # What the original of a copy kept. The copy looks at the folder itself in its first run.
    _copied_files: Mapping[str, Any] = {}
    _score_type: torch.dtype | None = None

    def __getstate__(self) -> dict[str, Any]:
        saved = super().__getstate__()
        saved["attributes"]["_copied_files"] = self._kept()
        return saved | {"folder": self.dirpath}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        super().__setstate__(saved | {"state": None})
        if saved["folder"]:
            self.dirpath = saved["folder"]
        if saved["state"]:
            self._restore(saved["state"])

    def _kept(self) -> Any:
        return self._native.kept() or {
            path: metrics for path, metrics in self._copied_files.items() if Path(path).exists()
        }

    @property
    def monitor(self) -> str | None:
        """The metric that it ranks by, if any."""
        return getattr(self._native, "monitor", None)

    @property
    def save_top_k(self) -> int:
        """How many it keeps, or -1 for all."""
        count: int | None = self._native.topk()
        return -1 if count is None else count

    @property
    def dirpath(self) -> str | None:
        """The folder of the files."""
        return self._native.folder or None

    @dirpath.setter
    def dirpath(self, folder: str | Path) -> None:
        self._native.folder = folder

    @property
    def best_model_path(self) -> str:
        """The top checkpoint, or empty text if there is none."""
        return str(next(iter(self._kept()), ""))

    @property
    def best_k_models(self) -> dict[str, torch.Tensor]:
        """The monitored value of each checkpoint kept, best first."""
        return {
            path: torch.tensor(metrics[self.monitor], dtype=self._score_type)
            for path, metrics in self._kept().items()
            if self.monitor in metrics
        }

    @property
    def best_model_score(self) -> torch.Tensor | None:
        """The monitored value of the top checkpoint."""
        return next(iter(self.best_k_models.values()), None)

    def save_checkpoints(self, trainer: Trainer) -> None:
        """Saves the run if it ranks among the top, and prunes the one that it displaces."""
        self._native.save_checkpoints(trainer._native)

    def on_checkpoint_saved(
        self, ckpt_path: Path, metadata_path: Path | None, trainer: Trainer, pl_module: Any
    ) -> None:
        super().on_checkpoint_saved(ckpt_path, metadata_path, trainer, pl_module)
        if self.dirpath is None or ckpt_path.parent != Path(self.dirpath):
            return
        if self.monitor and (score := trainer.callback_metrics.get(self.monitor)) is not None:
            self._score_type = score.dtype
        for logger in trainer.loggers if trainer.is_global_zero else ():
            if hasattr(logger, "after_save_checkpoint"):
                with only_warn(f"tell {type(logger).__name__} of {ckpt_path.name}"):
                    logger.after_save_checkpoint(self)


class BaseCheckpointCallbackConfig(CallbackConfigBase):
    """The base of configs for a kind of checkpoint that is written in Python."""

    dirpath: Path | None = None
    """The base folder, in place of `checkpoint` in the run's folder."""
    filename: str | None = None
    """A pattern over `epoch`, `step` and metrics, such as `{val/loss:.2f}`."""
    save_weights_only: bool = False
    """Leave out what only resuming needs."""
    save_symlink: bool = True
    """Keep a link to the top checkpoint in the base folder."""
    topk: int | Literal["all"] = 1
    """How many to keep."""

    @abstractmethod
    def create_checkpoint(self, trainer_config: TrainerConfig, dirpath: Path) -> Any:
        """Builds the callback, or gives None."""

    def create_callbacks(self, trainer_config: TrainerConfig) -> Iterable[Any]:
        run_id = str(trainer_config.id)
        root = self.dirpath or trainer_config.directory.resolve_subdirectory(run_id, "checkpoint")
        callback = self.create_checkpoint(trainer_config, root)
        return [] if callback is None else [callback]


_C = TypeVar("_C", bound=BaseCheckpointCallbackConfig)


class CheckpointBase(TopCheckpoints, ABC, Generic[_C]):
    """A user's own kind of checkpoint. Call `save_checkpoints` from a hook."""

    def __init__(self, config: _C, dirpath: str | Path) -> None:
        self.config = config
        self._root = _native.user_path(dirpath)
        super().__init__(self._build(None))

    def _build(self, recipe: Any) -> Any:
        config, root, name = self.config, self._root, self.name()
        # C++ must not keep this object alive, since the collector cannot see that.
        owner = weakref.proxy(self)
        return _native.CheckpointBase(
            root / name,
            config.filename or self.default_filename(),
            root / f"{name}.ckpt" if config.save_symlink else None,
            config.save_weights_only,
            None if config.topk == "all" else config.topk,
            lambda a, b: owner._outranks(a, b),
        )

    @abstractmethod
    def name(self) -> str:
        """The name of the folder and the link."""

    @abstractmethod
    def default_filename(self) -> str:
        """The pattern for file names, unless the config gives one."""

    @abstractmethod
    def topk_sort_key(self, metadata: CheckpointMetadata) -> Any:
        """What checkpoints are sorted by; the first is best."""

    @abstractmethod
    def topk_sort_reverse(self) -> bool:
        """Whether the largest key comes first."""

    def _outranks(self, *trees: dict[str, Any]) -> bool:
        # A checkpoint that is not yet written has no file.
        unsaved = dict.fromkeys(
            ("checkpoint_path", "checkpoint_filename", "checkpoint_checksum"), "-"
        )
        a, b = (
            self.topk_sort_key(CheckpointMetadata.model_validate(unsaved | {"name": ""} | t))
            for t in trees
        )
        return bool(a > b if self.topk_sort_reverse() else a < b)
