"""Logging the learning rates."""

from typing import Any, Literal

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback
from nshtrainer.utilities.exceptions import MisconfigurationException


@callback_registry.register
class LearningRateMonitorConfig(fields.LearningRateMonitorConfig, NativeCallbackConfig):
    pass


def _option(name: str) -> Any:
    return property(lambda self: self._native.options[name])


class LearningRateMonitor(ConfiguredCallback, native="LearningRateMonitor"):
    """Logs each parameter group's rate, as Lightning's does. Without a logger it does nothing."""

    logging_interval = _option("logging_interval")
    log_momentum = _option("log_momentum")
    log_weight_decay = _option("log_weight_decay")

    def __init__(
        self,
        logging_interval: Literal["step", "epoch"] | None = None,
        log_momentum: bool = False,
        log_weight_decay: bool = False,
    ) -> None:
        try:
            config = LearningRateMonitorConfig(
                logging_interval=logging_interval,
                log_momentum=log_momentum,
                log_weight_decay=log_weight_decay,
            )
        except ValueError as error:
            raise MisconfigurationException(str(error)) from None
        super().__init__(config)

    @property
    def lrs(self) -> dict[str, list[float]]:
        """The rates that the latest fit has logged, by name."""
        return dict(self._native.rates())

    @property
    def last_momentum_values(self) -> dict[str, float]:
        """The momentum last logged, by name."""
        return self._latest("-momentum")

    @property
    def last_weight_decay_values(self) -> dict[str, float]:
        """The weight decay last logged, by name."""
        return self._latest("-weight_decay")

    def _latest(self, suffix: str) -> dict[str, float]:
        return {name: v for name, v in self._native.latest().items() if name.endswith(suffix)}
