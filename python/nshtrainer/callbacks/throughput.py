"""Measuring the speed of training."""

from nshtrainer._config import fields
from nshtrainer.callbacks.base import NativeCallbackConfig, callback_registry
from nshtrainer.callbacks.configured import ConfiguredCallback


class ThroughputMonitor(ConfiguredCallback, native="ThroughputMonitor"):
    """Logs batches and samples per second, and the share of time spent waiting for data."""


@callback_registry.register
class ThroughputMonitorConfig(fields.ThroughputMonitorConfig, NativeCallbackConfig):
    pass
