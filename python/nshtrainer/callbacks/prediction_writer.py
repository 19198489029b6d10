"""The base of callbacks that store predictions."""

import weakref
from collections.abc import Sequence
from typing import Any, Literal

from nshtrainer import _native
from nshtrainer.callbacks.native import NativeCallback
from nshtrainer.utilities.exceptions import MisconfigurationException


class BasePredictionWriter(NativeCallback):
    """Override `write_on_batch_end`, `write_on_epoch_end` or both, as the interval needs."""

    def __init__(
        self, write_interval: Literal["batch", "epoch", "batch_and_epoch"] = "batch"
    ) -> None:
        self.interval = write_interval
        try:
            super().__init__(self._build(None))
        except _native.ConfigError as error:
            raise MisconfigurationException(str(error)) from None

    def _build(self, recipe: Any) -> Any:
        return _native.callbacks.prediction_writer(self.interval, weakref.proxy(self))

    def write_on_batch_end(
        self,
        trainer: Any,
        pl_module: Any,
        prediction: Any,
        batch_indices: Sequence[int] | None,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int,
    ) -> None:
        """Stores one batch's prediction."""
        raise NotImplementedError(f"{type(self).__name__} must override write_on_batch_end")

    def write_on_epoch_end(
        self, trainer: Any, pl_module: Any, predictions: Sequence[Any], batch_indices: Sequence[Any]
    ) -> None:
        """Stores what `predict` would return, given each loader's indices for each batch."""
        raise NotImplementedError(f"{type(self).__name__} must override write_on_epoch_end")

    def on_predict_batch_end(self, trainer: Any, pl_module: Any, *args: Any, **named: Any) -> None:
        self._running_in = (trainer, pl_module)
        super().on_predict_batch_end(trainer, pl_module, *args, **named)

    def on_predict_epoch_end(self, trainer: Any, pl_module: Any) -> None:
        self._running_in = (trainer, pl_module)
        super().on_predict_epoch_end(trainer, pl_module)

    def _write_batch(self, *details: Any) -> None:
        self.write_on_batch_end(*self._running_in, *details)

    def _write_epoch(self, predictions: list[Any], indices: list[Any]) -> None:
        trainer, module = self._running_in
        returned = predictions[0] if len(predictions) == 1 else predictions
        self.write_on_epoch_end(trainer, module, returned, indices)

    @property
    def state_key(self) -> str:
        return type(self).__qualname__
