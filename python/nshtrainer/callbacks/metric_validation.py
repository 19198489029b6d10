"""Checking that metrics are logged."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class MetricValidationCallback(ConfiguredCallback, native="MetricValidationCallback"):
    """Finds a misspelt metric at the sanity check, before any time is spent on training."""


@callback_registry.register
class MetricValidationCallbackConfig(fields.MetricValidationCallbackConfig, NativeCallbackConfig):
    pass
