"""Ending a fit when a metric stops improving."""

import enum
from typing import Any

from nshtrainer import _native
from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import build_native
from nshtrainer.callbacks.native import NativeCallback
from nshtrainer.metrics import MetricConfig
from nshtrainer.utilities.exceptions import MisconfigurationException


class EarlyStoppingReason(enum.Enum):
    """Why a fit was stopped."""

    NOT_STOPPED = 0
    STOPPING_THRESHOLD = 1
    DIVERGENCE_THRESHOLD = 2
    PATIENCE_EXHAUSTED = 3
    NON_FINITE_METRIC = 4
    LEARNING_RATE_TOO_LOW = 5


def _option(name: str) -> Any:
    def change(self: NativeCallback, value: Any) -> None:
        self._native.options |= {name: value}

    return property(lambda self: self._native.options[name], change)


def _state(name: str) -> Any:
    def change(self: NativeCallback, value: Any) -> None:
        self._native.load_state_dict(self._native.state_dict() | {name: value})

    return property(lambda self: self._native.state_dict()[name], change)


class EarlyStopping(NativeCallback):
    """Ends a fit when `monitor` has not improved for `patience` checks, as Lightning's does.

    All ranks judge rank 0's value, so only that rank reports, whatever `log_rank_zero_only` is.
    """

    monitor = _option("monitor")
    min_delta = _option("min_delta")
    patience = _option("patience")
    verbose = _option("verbose")
    mode = _option("mode")
    strict = _option("strict")
    check_finite = _option("check_finite")
    stopping_threshold = _option("stopping_threshold")
    divergence_threshold = _option("divergence_threshold")
    best_score = _state("best_score")
    wait_count = _state("wait_count")
    stopped_epoch = _state("stopped_epoch")
    stopping_reason_message = _state("stopping_reason_message")
    log_rank_zero_only = False

    def __init__(
        self,
        monitor: str,
        min_delta: float = 0.0,
        patience: int = 3,
        verbose: bool = False,
        mode: str = "min",
        strict: bool = True,
        check_finite: bool = True,
        stopping_threshold: float | None = None,
        divergence_threshold: float | None = None,
        check_on_train_epoch_end: bool | None = None,
        log_rank_zero_only: bool = False,
    ) -> None:
        options = {
            "monitor": monitor,
            "min_delta": float(min_delta),
            "patience": patience,
            "verbose": bool(verbose),
            "mode": mode,
            "strict": strict,
            "check_finite": check_finite,
            "stopping_threshold": stopping_threshold,
            "divergence_threshold": divergence_threshold,
            "check_on_train_epoch_end": check_on_train_epoch_end,
        }
        try:
            super().__init__(self._build(options))
        except _native.ConfigError as error:
            raise MisconfigurationException(str(error)) from None
        self.log_rank_zero_only = log_rank_zero_only

    def _recipe(self) -> Any:
        return self._native.options

    def _build(self, recipe: Any) -> Any:
        return _native.callbacks.EarlyStopping(recipe)

    @property
    def stopping_reason(self) -> EarlyStoppingReason:
        """Why this callback stopped the fit, if it did."""
        return EarlyStoppingReason(self._native.state_dict()["stopping_reason"])

    @property
    def state_key(self) -> str:
        return type(self).__qualname__ + repr({"monitor": self.monitor, "mode": self.mode})


@callback_registry.register
class EarlyStoppingCallbackConfig(fields.EarlyStoppingCallbackConfig, NativeCallbackConfig):
    pass


class EarlyStoppingCallback(EarlyStopping, native="EarlyStoppingCallback"):
    """Early stopping from a config, on `metric` or else on the config's own."""

    def __init__(
        self, config: EarlyStoppingCallbackConfig, metric: MetricConfig | None = None
    ) -> None:
        chosen = config.model_copy(update={"metric": metric or config.metric})
        NativeCallback.__init__(self, build_native(chosen))
