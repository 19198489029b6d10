"""Printing the metrics by epoch."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class PrintTableMetricsCallback(ConfiguredCallback, native="PrintTableMetricsCallback"):
    """Prints the latest epochs' metrics, a row for each."""


@callback_registry.register
class PrintTableMetricsCallbackConfig(fields.PrintTableMetricsCallbackConfig, NativeCallbackConfig):
    pass
