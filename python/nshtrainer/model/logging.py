"""A module's `log` methods."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch

from nshtrainer import _native
from nshtrainer.model.attached import AttachedModule
from nshtrainer.utilities.exceptions import MisconfigurationException


@functools.lru_cache(maxsize=256)
def _options(
    prog_bar: bool | None = None,
    logger: bool | None = None,
    on_step: bool | None = None,
    on_epoch: bool | None = None,
    reduce_fx: str | Callable[..., Any] | None = None,
    enable_graph: bool | None = None,
    sync_dist: bool | None = None,
    sync_dist_group: Any = None,
    add_dataloader_idx: bool | None = None,
    batch_size: float | None = None,
    rank_zero_only: bool | None = None,
) -> Any:
    if enable_graph:
        raise MisconfigurationException("logged values are always detached; drop enable_graph")
    if sync_dist_group is not None:
        raise MisconfigurationException("values are reduced over all ranks; drop sync_dist_group")
    return _native.LogOptions(
        prog_bar,
        logger,
        on_step,
        on_epoch,
        reduce_fx,
        sync_dist,
        add_dataloader_idx,
        batch_size,
        rank_zero_only,
    )


class LoggingModule(AttachedModule):
    """A module that can log metrics."""

    def log(
        self,
        name: str,
        value: Any,
        prog_bar: bool | None = None,
        logger: bool | None = None,
        on_step: bool | None = None,
        on_epoch: bool | None = None,
        reduce_fx: str | Callable[..., Any] | None = None,
        enable_graph: bool | None = None,
        sync_dist: bool | None = None,
        sync_dist_group: Any = None,
        add_dataloader_idx: bool | None = None,
        batch_size: float | None = None,
        metric_attribute: str | None = None,
        rank_zero_only: bool | None = None,
    ) -> None:
        """Logs a number, a one-element tensor or a torchmetrics object.

        By default training batches record each value, and other hooks record the epoch's mean,
        weighted by batch size. An option left as None comes from `log_context`. Metrics are found
        by identity, so `metric_attribute` is never needed.
        """
        weight = None if batch_size is None else float(batch_size)
        options = (
            prog_bar, logger, on_step, on_epoch, reduce_fx, enable_graph, sync_dist,
            sync_dist_group, add_dataloader_idx, weight, rank_zero_only,
        )  # fmt: skip
        if torch.compiler.is_compiling():
            torch.compiler.disable(self._log)(name, value, options)  # type: ignore[no-untyped-call]
        else:
            self._log(name, value, options)

    def _log(self, name: str, value: Any, options: tuple[Any, ...]) -> None:
        trainer = self._trainer
        if trainer is not None and trainer._running:
            trainer._metric_log.log(name, value, _options(*options))
        else:
            warnings.warn(f"{name!r} was not logged, since no Trainer is running", stacklevel=3)

    def log_dict(self, dictionary: Any, *args: Any, **options: Any) -> None:
        """Logs each item of a mapping or `MetricCollection`, with the options of `log`."""
        # A collection would otherwise copy the states that its metrics share.
        grouped = hasattr(dictionary, "compute_groups")
        for name, value in dictionary.items(copy_state=False) if grouped else dictionary.items():
            self.log(name, value, *args, **options)

    @contextlib.contextmanager
    def log_context(
        self, prefix: str | None = None, disabled: bool | None = None, **options: Any
    ) -> Iterator[None]:
        """Applies a prefix and options to the `log` calls inside it. Contexts nest."""
        if self._trainer is None:
            yield
            return
        metric_log = self._trainer._metric_log
        metric_log.push_context(prefix or "", disabled, _options(**options))
        try:
            yield
        finally:
            metric_log.pop_context()

    @property
    def logging_enabled(self) -> bool:
        """Whether `log` does anything here."""
        return self._trainer is None or bool(self._trainer._metric_log.enabled())
