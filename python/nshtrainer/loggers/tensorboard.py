"""Logging for TensorBoard, which need not be installed unless `experiment` is used."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import torch

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer._config.optional import import_optional
from nshtrainer.loggers._silent import SilentExperiment
from nshtrainer.loggers.base import NativeLoggerConfig, logger_registry
from nshtrainer.loggers.native import NativeLogger, versioned_folder
from nshtrainer.utilities.rank_zero import rank_zero_only

if TYPE_CHECKING:
    from nshtrainer.trainer.config import TrainerConfig


class TensorBoardLogger(NativeLogger, native="tensorboard"):
    """Appends to an event file and writes `hparams.yaml`, in `save_dir/name/version_N/sub_dir`."""

    _log_graph = False

    def __init__(
        self,
        save_dir: str | os.PathLike[str],
        name: str | None = "lightning_logs",
        version: int | str | None = None,
        log_graph: bool = False,
        default_hp_metric: bool = True,
        prefix: str = "",
        sub_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        folder, version = versioned_folder(save_dir, name or "", version)
        native = _native.TensorBoardLogger(folder / (sub_dir or ""), prefix, default_hp_metric)
        super().__init__(native, name or "", version, save_dir)
        self._log_graph = log_graph

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_writer"}

    @property
    def experiment(self) -> Any:
        """A `SummaryWriter` that adds to this logger's file. On other ranks it does nothing."""
        return self._writer if rank_zero_only.rank == 0 else SilentExperiment()

    @functools.cached_property
    def _writer(self) -> Any:
        import_optional("tensorboard", "tensorboard")
        from nshtrainer.loggers import _summary_writer

        return _summary_writer.SharedSummaryWriter(self._native)

    @rank_zero_only
    def log_hyperparams(
        self, params: Any, metrics: Mapping[str, Any] | float | None = None, step: int | None = None
    ) -> None:
        """Records settings, and the metrics to compare them by; a lone number is `hp_metric`."""
        super().log_hyperparams(params)
        if metrics is not None:
            named = metrics if isinstance(metrics, Mapping) else {"hp_metric": metrics}
            self._native.log_metrics(named, step or 0)

    @rank_zero_only
    def log_text(self, name: str, markdown: str, step: int) -> None:
        """Records Markdown text."""
        self._native.log_text(name, markdown, step)

    @rank_zero_only
    def log_histogram(self, name: str, values: Any, step: int) -> None:
        """Records the distribution of the finite values in a tensor or array."""
        self._native.log_histogram(name, torch.as_tensor(values), step)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        """Traces the model on the input or its `example_input_array`, if `log_graph` is set."""
        if not self._log_graph:
            return
        inputs = model.example_input_array if input_array is None else input_array
        if not isinstance(inputs, torch.Tensor | tuple):
            warnings.warn(
                "log_graph needs the module's example_input_array to be a tensor or a tuple",
                stacklevel=2,
            )
            return
        # Tracing must leave the training as it would have been: its random draws and its modes.
        modes = [(part, part.training) for part in model.modules()]
        with torch.random.fork_rng([model.device] if model.device.type == "cuda" else []):
            try:
                batch = model.transfer_batch_to_device(inputs, model.device, 0)
                self.experiment.add_graph(model.eval(), batch)
            finally:
                for part, training in modes:
                    if part.training != training:
                        part.train(training)


@logger_registry.register
class TensorboardLoggerConfig(fields.TensorboardLoggerConfig, NativeLoggerConfig):
    def _needs_python(self) -> bool:
        return self.log_graph

    def create_logger(self, trainer_config: TrainerConfig) -> Any:
        if logger := self._create_native(trainer_config, log_graph=False):
            logger._log_graph = self.log_graph
        return logger
