"""Predicting into files, and reading them back."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, overload

import torch

from nshtrainer import _native
from nshtrainer.callbacks.distributed_prediction_writer import (
    DistributedPredictionWriter,
    DistributedPredictionWriterConfig,
)

AnyPath = str | os.PathLike[str]


def _existing_folder(path: AnyPath) -> Path:
    if not os.path.isdir(path):
        raise FileNotFoundError(f"there is no folder of predictions at {os.fspath(path)}")
    return Path(path)


class DistributedPredictionReader(Sequence[dict[str, Any]]):
    """The samples in a folder, in the order of their dataset indices. Each is read when asked for.

    Samples that hold objects other than tensors and plain data need `weights_only=False`, which
    lets the files run code.
    """

    def __init__(self, predictions_dir: AnyPath, *, weights_only: bool = True) -> None:
        self.predictions_dir = _existing_folder(predictions_dir)
        self._files: list[Path] = _native.callbacks.prediction_files(self.predictions_dir)
        self._weights_only = weights_only

    def __len__(self) -> int:
        return len(self._files)

    @overload
    def __getitem__(self, index: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, index: slice) -> list[dict[str, Any]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return torch.load(self._files[index], weights_only=self._weights_only)


@dataclass(frozen=True)
class DistributedPredictionResult:
    """Where `distributed_predict` has put its files."""

    root_dir: Path
    weights_only: bool = True
    """What its readers pass to `torch.load`; False for the files that this process wrote."""

    @classmethod
    def load(cls, path: AnyPath, *, weights_only: bool = True) -> DistributedPredictionResult:
        """The result of an earlier call."""
        return cls(_existing_folder(path), weights_only)

    @property
    def raw_dir(self) -> Path:
        """The folder of whole batches."""
        return Path(self._folders().raw_dir(0)).parent

    @property
    def processed_dir(self) -> Path:
        """The folder of single samples."""
        return Path(self._folders().processed_dir(0)).parent

    def get_raw_predictions(self, dataloader_idx: int = 0) -> Path:
        """The folder of a loader's batches; warns if there is none."""
        folder = Path(self._folders().raw_dir(dataloader_idx))
        if not folder.is_dir():
            warnings.warn(f"there are no raw predictions at {folder}", stacklevel=2)
        return folder

    def get_processed_reader(self, dataloader_idx: int = 0) -> DistributedPredictionReader | None:
        """A reader of a loader's samples; if there are none, a warning and None."""
        folder = Path(self._folders().processed_dir(dataloader_idx))
        if folder.is_dir():
            return DistributedPredictionReader(folder, weights_only=self.weights_only)
        warnings.warn(f"there are no processed predictions at {folder}", stacklevel=2)
        return None

    def _folders(self) -> Any:
        return _native.callbacks.PredictionFolders(self.root_dir)


class DistributedPredictionMixin:
    """Gives the trainer `distributed_predict`."""

    callbacks: Any
    predict: Callable[..., Any]

    def distributed_predict(
        self,
        model: Any = None,
        dataloaders: Any = None,
        datamodule: Any = None,
        ckpt_path: AnyPath | None = None,
        *,
        config: DistributedPredictionWriterConfig | None = None,
        dirpath: AnyPath | None = None,
        move_to_cpu_on_save: bool = True,
        save_raw: bool = True,
        save_processed: bool = True,
    ) -> DistributedPredictionResult:
        """Predicts into files instead of memory. `config` overrides the four options after it."""
        writer = DistributedPredictionWriter(
            config
            or DistributedPredictionWriterConfig(
                dirpath=None if dirpath is None else Path(dirpath),
                move_to_cpu_on_save=move_to_cpu_on_save,
                save_raw=save_raw,
                save_processed=save_processed,
            )
        )
        before = self.callbacks
        others = [c for c in before if not isinstance(c, DistributedPredictionWriter)]
        self.callbacks = [*others, writer]
        try:
            self.predict(model, dataloaders, datamodule, False, ckpt_path)
        finally:
            self.callbacks = before
        return DistributedPredictionResult(writer.root_dir(self), weights_only=False)
