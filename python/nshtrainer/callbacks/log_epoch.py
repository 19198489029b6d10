"""Logging the epoch as a fraction."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class LogEpochCallback(ConfiguredCallback, native="LogEpochCallback"):
    """Logs the training batches done over the batches in an epoch."""


@callback_registry.register
class LogEpochCallbackConfig(fields.LogEpochCallbackConfig, NativeCallbackConfig):
    pass
