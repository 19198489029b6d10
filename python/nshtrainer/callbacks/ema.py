"""An exponential moving average of the weights."""

import contextlib
from collections.abc import Iterator
from typing import Any

from torch import Tensor

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


@callback_registry.register
class EMACallbackConfig(fields.EMACallbackConfig, NativeCallbackConfig):
    pass


class EMACallback(ConfiguredCallback, native="EMACallback"):
    """Averages the parameters that optimizers step, and validates and tests with the average."""

    # A copy's state, until it meets the model whose parameters that belongs to.
    _waiting: dict[str, Any] | None = None

    def __init__(
        self,
        decay: float,
        validate_original_weights: bool = False,
        every_n_steps: int = 1,
        cpu_offload: bool = False,
    ) -> None:
        super().__init__(
            EMACallbackConfig(
                decay=decay,
                validate_original_weights=validate_original_weights,
                every_n_steps=every_n_steps,
                cpu_offload=cpu_offload,
            )
        )

    @property
    def averages(self) -> dict[str, Tensor]:
        """The averages, by parameter name; empty before the first update."""
        return dict(self._waiting["averaged"] if self._waiting else self._native.averages())

    def setup(self, trainer: Any, pl_module: Any, stage: str) -> None:
        super().setup(trainer, pl_module, stage)
        if state := vars(self).pop("_waiting", None):
            self._native.load_state_dict(state)

    def _native_state(self) -> Any:
        state = self._waiting or self._native.state_dict()
        return state | {"original": dict.fromkeys(state["original"])}

    def _restore(self, state: Any) -> None:
        self._waiting = state

    @contextlib.contextmanager
    def save_ema_model(self, trainer: Any) -> Iterator[None]:
        """Gives the module the averaged weights within the block, to save or predict with."""
        if self._waiting:
            self.setup(trainer, trainer.lightning_module, "fit")
        self._native.apply_averages(trainer._native)
        try:
            yield
        finally:
            self._native.restore_weights()
